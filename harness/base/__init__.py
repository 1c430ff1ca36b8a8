"""Words and helpers that every layer uses. It imports nothing else of ours."""
