"""Prompts and heads that give each option a probability."""
