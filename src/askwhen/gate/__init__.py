"""Calibrate, decide, evaluate, save and load. Private: the root exports what is public."""
