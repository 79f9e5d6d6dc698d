"""Model files. Both readers give a `Model`, which is repaired once into a `Rig`."""
