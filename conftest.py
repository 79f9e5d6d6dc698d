"""Adds `pytest --benchmark` to this checkout alone. An entry point would add its flags to all of a user's projects."""

pytest_plugins = ["benchmarks.plugin"]
