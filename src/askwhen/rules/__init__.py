"""From formulas and plans to verdicts."""
