"""A user's own pronunciations."""

from pathlib import Path


def read_lexicon(path: str | Path) -> dict[str, str]:
    """Words and their pronunciations, from lines of `word<TAB>pronunciation`."""
    lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    return dict(line.split("\t", 1) for line in lines if "\t" in line)
