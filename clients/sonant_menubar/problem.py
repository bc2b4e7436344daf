class Problem(Exception):
    """An error that the user can fix. Its text is shown to them unchanged."""
