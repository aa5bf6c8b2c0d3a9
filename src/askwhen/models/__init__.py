"""From text or pixels to numbers. Private."""
