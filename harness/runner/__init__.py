"""Runs resizers in worker processes. The parent imports no library under test."""
