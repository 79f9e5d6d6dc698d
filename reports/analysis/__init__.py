"""Statistics, rankings and comparisons: numbers only."""
