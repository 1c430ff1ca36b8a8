"""Writes an integer model, or a whole pipeline, as code that needs no library."""
