"""Sonant in the menu bar: speaks the clipboard, and names sounds."""
