"""Masks, boxes and points, against the picture that they go with."""
