"""The Core ML back end: a worker process, and the check that decides what each package may run on."""
