"""One module for each group of routes. Each exports `router`."""
