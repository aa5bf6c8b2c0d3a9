"""From text or pixels to numbers. Private, except for `local`."""
