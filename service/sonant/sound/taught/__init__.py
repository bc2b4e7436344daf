"""Sounds that are taught by clips, where words do not reach."""
