"""Rounds, workers and the growing record."""
