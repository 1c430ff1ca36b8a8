"""Markdown and terminal output. Everything here is rendered from `Results` alone."""
