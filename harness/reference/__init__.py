"""The mathematics of resizing, in exact integers and float64. docs/verdicts.md defines the terms."""
