"""One run of a command: its options, its environments and its workers."""
