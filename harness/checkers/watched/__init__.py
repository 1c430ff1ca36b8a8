"""What `watch` does with a program: it runs it, reads what was logged, checks those calls, and pins them."""
