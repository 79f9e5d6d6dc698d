"""COLLADA's animation, which we read ourselves. Assimp reads the rest."""
