"""The user's own image files: `explain`, and resizers outside Python."""
