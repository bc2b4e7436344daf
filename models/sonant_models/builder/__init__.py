"""Builds mlpackages from trained weights. Only the child process that builds imports this."""
