"""The libraries' own speed."""
