"""Stage 4: words become phonemes."""
