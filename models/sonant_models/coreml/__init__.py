"""The Core ML back end: its worker processes, and the race that decides what each package runs on."""
