"""An oracle predicts a resizer's output, and bounds how far honest arithmetic can stray from that."""
