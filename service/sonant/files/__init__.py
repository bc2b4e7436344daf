"""Reading and writing the user's files: text, folders, and results that are written whole or not at all."""
