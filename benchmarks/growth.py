"""How a sweep's time and memory grow when it has ten times the cases.

Usage: python benchmarks/growth.py FEW MANY [ARGUMENT...], as in: growth.py 1-100 1-316 pillow --dtype uint8

FEW and MANY are values of --sizes. The other arguments go to both sweeps.
"""

import sys
import tempfile

from whole_run import measure

from resizecheck.cases.selection import select


def main():
    few, many, *arguments = sys.argv[1:]
    runs = []
    for sizes in (few, many):
        cases = select(sizes=sizes).expand()
        with tempfile.TemporaryDirectory() as folder:
            status, seconds, peak = measure(["sweep", f"--sizes={sizes}", f"--out={folder}", *arguments])
        pixels = sum(case.pixels for case in cases)
        print(f"{sizes}: {len(cases):,} cases, {pixels:,} pixels. Exit {status}, {seconds:.1f} s, {peak / 1e9:.2f} GB.")
        runs.append((len(cases), pixels, seconds, peak))
    factors = zip(("cases", "pixels", "time", "memory"), *runs, strict=True)
    print("Growth:", ", ".join(f"{name} {after / before:.2f}" for name, before, after in factors))


if __name__ == "__main__":
    main()
