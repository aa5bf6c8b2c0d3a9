"""Arguments and printing. Private."""
