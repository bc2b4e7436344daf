"""A sound library's vectors: written as Parquet, searched through a memory-mapped copy."""

from sonant.index.index import Index
from sonant.index.results import Damage, Description, Duplicates, Failure, Hit, Summary, Watcher

__all__ = ["Damage", "Description", "Duplicates", "Failure", "Hit", "Index", "Summary", "Watcher"]
