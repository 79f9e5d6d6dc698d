"""Compiled posers, and their timing."""
