"""Bringing an index up to date with folders of audio."""
