"""Whole jobs. Private: the command line and the root export them."""
