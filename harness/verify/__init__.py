"""Proving a kernel right, and telling its author what is wrong."""
