"""Questions, decisions, protocols, errors and files. Private: the root exports what is public."""
