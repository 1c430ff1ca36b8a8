"""Wall time and peak memory of one resizecheck command, all its processes together.

Usage: python benchmarks/whole_run.py sweep --quick
"""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def measure(arguments):
    """Exit status, seconds, and the peak of resident bytes."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen([sys.executable, "-m", "resizecheck", *arguments], stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        with suppress(psutil.TimeoutExpired):
            return process.wait(0.25), time.monotonic() - started, peak


def main():
    status, seconds, peak = measure(sys.argv[1:])
    print(f"exit {status}, {seconds:.2f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
