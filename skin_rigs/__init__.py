"""Load a character and pose it."""
