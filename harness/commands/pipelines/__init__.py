"""What the commands do when they are given whole pipelines."""
