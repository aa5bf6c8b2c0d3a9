"""Seeded tasks."""
