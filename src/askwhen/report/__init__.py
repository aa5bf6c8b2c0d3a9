"""Plots and HTML. Private."""
