"""The exact reference and the diff engine. Nothing here calls or names a library under test."""
