"""glTF 2.0, as far as skinning needs it."""
