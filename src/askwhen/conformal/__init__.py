"""From arrays of probabilities to thresholds."""
