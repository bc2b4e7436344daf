"""Runs and measures milrun's Arm code on a machine that is not Arm."""
