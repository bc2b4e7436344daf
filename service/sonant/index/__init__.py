"""A sound library's vectors: written as Parquet, searched through a memory-mapped copy."""

from sonant.index.index import Index
from sonant.index.layout import Hit, Summary, Watcher

__all__ = ["Hit", "Index", "Summary", "Watcher"]
