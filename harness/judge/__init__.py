"""Verdicts and causes: for one output against its oracle, and for two outputs against each other."""
