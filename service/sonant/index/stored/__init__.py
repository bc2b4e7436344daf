"""What an index keeps on disk. Only `parts` and `writer` import pyarrow, which a search can do without."""
