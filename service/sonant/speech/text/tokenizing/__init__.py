"""Stage 2: runs of text become tokens, grouped so that each has its context."""
