"""Episodes: perceive, plan, check, act."""
