"""Every other format, through Assimp 6 in a process of its own."""
