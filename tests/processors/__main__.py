"""Exits with 1 if too few processors are confirmed, one is called a bug, or two back ends differ without a name."""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from processors.page import page
from processors.subjects import processors, transforms
from processors.trials import CASES, Compared, answer, compared, identified

LEAST_SHARE = 117 / 128
PAGE = Path(__file__).parents[2] / "docs/processors.md"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", help="some names, as in Qwen2VL. The page is then not written")
    parser.add_argument("--default-cases", action="store_true", help="all of them. The page is then not written")
    parser.add_argument("--resume", type=Path, help="a folder that keeps each answer, for a run in several parts")
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    kinds, cases = processors(), None if given.default_cases else CASES
    work = {
        "pairs": [(compared, name, pair[::-1], cases) for name, pair in kinds.items() if pair[1]],
        "processors": [(identified, name, kind, None, cases) for name, (kind, _) in kinds.items()],
        "transforms": [(identified, name, None, settings, cases) for name, settings in transforms().items()],
    }
    if given.resume:
        given.resume.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(given.jobs, multiprocessing.get_context("spawn")) as pool:
        started = {
            part: [
                pool.submit(answer, given.resume and given.resume / f"{part}-{each[1]}", *each)
                for each in trials
                if each[1] in (given.only or [each[1]])
            ]
            for part, trials in work.items()
        }
        found = {part: [each.result() for each in futures] for part, futures in started.items()}
    answers = [each for part in found.values() for each in part]
    faults = [f"{e.name}: {fault}" for e in answers for fault in (e.faults if isinstance(e, Compared) else e.bugs)]
    confirmed = sum(not (each.obstacle or each.bugs) for each in found["processors"])
    print(
        *faults, f"{confirmed} of {len(found['processors'])} processors are confirmed; {len(faults)} faults", sep="\n"
    )
    if not (given.only or given.default_cases):
        PAGE.write_text(page(**found))
    return int(bool(faults) or not answers or confirmed < LEAST_SHARE * len(found["processors"]))


if __name__ == "__main__":
    sys.exit(main())
