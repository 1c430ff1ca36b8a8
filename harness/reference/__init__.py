"""The mathematics of resizing. It decides positions and ties in integers, computes in float64, and calls no library."""
