"""From trained weights to mlpackages. Only the child process that builds imports this."""
