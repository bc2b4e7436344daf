"""The menu and the window. They show state and pass on requests; `actions` does the work."""
