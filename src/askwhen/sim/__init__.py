"""MuJoCo worlds."""
