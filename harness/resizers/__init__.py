"""What a name stands for. Each naming scheme is one class, and `names.SCHEMES` lists them."""
