"""Runs the benchmark, and exits with 1 if a mutant passes, or a harmless rewrite or a fix fails."""

import argparse
import math
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from itertools import islice
from pathlib import Path

from mutation.mutants import Mutant, mutants_of, share_of, subjects
from mutation.subjects import REWRITES
from mutation.trial import Trial
from mutation.truth import first_difference
from mutation.watched import MUTANTS, WatchTrial


def tried(subject, count, seed):
    """Counts of what happened to its rewrites, and to that many mutants, or all, that subtraction tells from it."""
    counts, failed = Counter(), {Mutant(subject, rewrite=rewrite): [] for rewrite in REWRITES}
    assert not any(map(first_difference, failed)), subject
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for rgb_alone in (True,) if subject.framing else (False, True):
            trial = Trial(subject, Path(folder), rgb_alone=rgb_alone)
            for harmless, ways in failed.items():
                ways += [way for way, passes in trial.passes(harmless).items() if not passes]
        for harmless, ways in failed.items():
            counts.update({"harmless rewrites": 1, "false alarms": bool(ways)})
            print(f"{f'FALSE ALARM in {ways}' if ways else 'passed'}: {harmless}", flush=True)
        real = ((mutant, gap) for mutant in mutants_of(subject, seed) if (gap := first_difference(mutant)))
        for mutant, gap in islice(real, count):
            passed = [way for way, passes in trial.passes(mutant).items() if passes]
            counts.update({"mutants": 1, "escapes": bool(passed)})
            print(f"{f'ESCAPED {passed}' if passed else 'caught'}: {mutant}; {gap}", flush=True)
            if (is_fixed := trial.fix_passes()) is not None:
                counts.update({"fixes": 1, "failing fixes": not is_fixed})
                print(f"  its fixed.py {'passes' if is_fixed else 'FAILS'}", flush=True)
    return counts


def tried_on_a_watched_program():
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        trial = WatchTrial(Path(folder))
        counts.update({"harmless rewrites": 1, "false alarms": not all(trial.passes().values())})
        for mutant in MUTANTS:
            passed = [way for way, passes in trial.passes(*mutant).items() if passes]
            counts.update({"mutants": 1, "escapes": bool(passed)})
            print(f"{f'ESCAPED {passed}' if passed else 'caught'}: a watched program: {' '.join(mutant)}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--subjects", type=int, default=38)
    parser.add_argument("--mutants", type=int, default=650, help="at least this many")
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of some subjects, to run it in parts")
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    chosen = list(islice(subjects(given.seed), given.subjects))
    each = math.ceil(given.mutants / sum(map(share_of, chosen)))
    tasks = [partial(tried, subject, each * share_of(subject) or None, given.seed) for subject in chosen]
    work = dict(enumerate([*tasks, tried_on_a_watched_program], 1))
    if not work.keys() >= set(given.only or ()):
        parser.error(f"--only takes numbers from 1 to {len(work)}")
    counts = Counter()
    with ProcessPoolExecutor(given.jobs) as pool:
        numbers = {pool.submit(work[number]): number for number in sorted({*(given.only or work)})}
        for done in as_completed(numbers):
            counts += done.result()
            print(f"subject {numbers[done]} of {len(work)} is done", flush=True)
    names = "mutants", "escapes", "harmless rewrites", "false alarms", "fixes", "failing fixes"
    print(", ".join(f"{counts[name]} {name}" for name in names))
    return int(bool(counts["escapes"] or counts["false alarms"] or counts["failing fixes"] or not counts["mutants"]))


if __name__ == "__main__":
    sys.exit(main())
