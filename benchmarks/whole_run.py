"""Wall time and peak memory of one resizecheck command, all its processes together.

Usage: python benchmarks/whole_run.py sweep --quick
"""

import sys
import time
from contextlib import suppress

import psutil


def main() -> None:
    started, peak = time.monotonic(), 0
    process = psutil.Popen([sys.executable, "-m", "resizecheck", *sys.argv[1:]])
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.25)
    print(f"exit {process.returncode}, {time.monotonic() - started:.0f} s, {peak / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
