"""A pipeline takes an image and returns what a model is fed. Here its stages are found, predicted and compared."""
