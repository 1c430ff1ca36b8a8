"""Other interpreters and other releases of a library."""
