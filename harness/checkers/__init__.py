"""What a command asks of its subjects' runner. Each runner answers in a package of its own.

`resizers` runs calls that take a size, on many cases and in a pool of workers. `pipelines` runs callables that choose
their own size, on photos and in one process each. A command has one body, and never asks which it has.
"""
