"""The perception benchmark."""
