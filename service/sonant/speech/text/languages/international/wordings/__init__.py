"""One module of data for each language."""
