"""The Model Context Protocol, by which an assistant speaks, transcribes, detects and searches."""
