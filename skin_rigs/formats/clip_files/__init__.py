"""Clips from another file than the model's. A matched bone moves in the world as it does in that file."""
