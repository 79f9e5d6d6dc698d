"""The verdict, the warnings and the text of tables."""
