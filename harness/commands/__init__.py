"""One module for each command, with the tasks that it gives to workers.

Each raises `UsageError` for bad input, and returns `Results` whatever the resizers do. With `out` it writes
results.json and the reports into that folder.
"""
