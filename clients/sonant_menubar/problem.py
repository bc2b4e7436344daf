class Problem(Exception):
    """Something that the user can put right. Its text is shown as it is."""
