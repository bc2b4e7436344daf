"""The threads that all work in this process shares."""
