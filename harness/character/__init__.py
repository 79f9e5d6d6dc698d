"""The built-in character, generated tangents and morphs, and the poses of a crowd."""
