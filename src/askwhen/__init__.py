"""Act, look again, ask or refuse, with a statistical guarantee."""
