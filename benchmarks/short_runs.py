"""What `--help`, one `compare` and a `verify` of two quick pins cost, beside a script that makes only the same calls.

Usage: python benchmarks/short_runs.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from against_bare_calls import bare_run, bare_script
from whole_run import in_turns

from resizecheck.cases.selection import select
from resizecheck.pins.store import existing_pins

NAMES = ["pillow:bilinear", "opencv:linear"]
CASE = "480x640:224x224"
ROUNDS = 9


def seconds(folder, *arguments):
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "resizecheck", *arguments], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def bare_seconds(script):
    in_turns(run := bare_run(script))
    if run.status:
        raise SystemExit(f"The script's exit status is {run.status}.")
    return run.seconds


def main():
    with tempfile.TemporaryDirectory() as folder:
        seconds(folder, "pin", *NAMES, "--quick")
        print(f"--help: {median(seconds(folder, '--help') for _ in range(ROUNDS)):.2f} s")
        pinned = existing_pins(Path(folder, "resizecheck-pins.json"))[NAMES[0]].selection
        for command, selection in (["compare", *NAMES, f"--case={CASE}"], select(cases=CASE)), (["verify"], pinned):
            script, calls = bare_script(NAMES, selection, folder)
            rounds = [(bare_seconds(script), seconds(folder, *command)) for _ in range(ROUNDS)]
            bare, whole = map(median, zip(*rounds, strict=True))
            print(f"{command[0]}: {whole:.2f} s, which is {whole - bare:.2f} s more than its {calls:,} bare calls")


if __name__ == "__main__":
    main()
