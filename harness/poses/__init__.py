"""The built-in character, the poses of crowds, and the posers that are timed."""
