"""The service's side of the model store: opening it, preparing models ahead of use, and timing them."""
