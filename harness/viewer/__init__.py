"""The character on screen and as a picture."""
