"""The versions of OpenGL to ask for."""

# Newest first: most drivers give their newest whatever is asked, but NVIDIA's gives exactly the one asked for.
VERSIONS = ((4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 3))
