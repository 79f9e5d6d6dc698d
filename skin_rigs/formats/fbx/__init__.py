"""FBX, through ufbx in a process of its own."""
