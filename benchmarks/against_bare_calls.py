"""A sweep beside a single-threaded script that makes only the same library calls, both as whole processes.

Usage: python benchmarks/against_bare_calls.py [NAME...] [--sizes LENGTHS] [--square] [--dtype D] [--channels N]
       [--rounds N]

The script gets its images as views of one array, so that making them is not counted in its favour or against it.
It calls DALI in batches and repeats the nearest modes by scale factor, as the sweep does. The two take turns of a
quarter of a second. On a virtual machine, the time that its host gave to others is printed too.
"""

import argparse
import os
import pickle
import subprocess
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import psutil
from whole_run import Run, command, in_turns

from resizecheck.adapters import default_libraries
from resizecheck.adapters.interface import BATCH
from resizecheck.cases.selection import select
from resizecheck.commands.sweep import rescale_pass
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.names import expand
from resizecheck.session.options import RunSettings
from resizecheck.session.session import start

BARE = f"""\
import pickle, sys, textwrap, warnings
import numpy as np

warnings.simplefilter('ignore')
prepares, programs = pickle.load(open(sys.argv[1], 'rb'))
for prepare in prepares:
    exec(prepare, {{}})
noise = np.random.default_rng(0).random(max(c * max(h * w for (h, w), *_ in cases) for cases, _, c, *_ in programs))
for cases, dtype, channels, setup, body, batch in programs:
    values = (noise if 'float' in dtype else noise * 255).astype(dtype)
    calls = [(values[: h * w * channels].reshape(h, w, channels), size, scale) for (h, w), size, scale in cases]
    if batch:
        calls = [tuple(map(list, zip(*calls[at : at + {BATCH}]))) for at in range(0, len(calls), {BATCH})]
    space = {{'np': np}}
    exec(setup + '\\ndef call(image, size, scale):\\n' + textwrap.indent(batch or body, ' '), space)
    call = space['call']
    for arguments in calls:
        try:
            call(*arguments)
        except RuntimeError:  # torch's known assertion at 1x1
            pass
"""


def programs_of(job, cases):
    sizes = [(case.shape, case.size, case.scale) for case in cases]
    for subject, dtype, channels in product(job.subjects, job.dtypes, job.channels):
        program = subject.program(InputFormat.of(cases[0], dtype, channels))
        if not program.refusal:
            yield sizes, dtype, channels, *program.code[:3]


def bare_script(names, selection, folder):
    """The interpreter's arguments, and the number of calls that the script makes."""
    with start(expand(names), selection, RunSettings(jobs=1)) as session:
        adapters = {subject.resizer.library: subject.resizer.adapter for subject in session.subjects}
        passes = [(session.job(), session.cases), rescale_pass(session, session.job())]
    programs = [program for job, cases in passes for program in programs_of(job, cases)]
    prepares = [f"import {adapter.module}\n{adapter.prepare}" for adapter in adapters.values()]
    work = Path(folder, "calls.pickle")
    work.write_bytes(pickle.dumps((prepares, programs)))
    return ["-c", BARE, work], sum(len(cases) for cases, *_ in programs)


def bare_run(script):
    quiet = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TF_CPP_MIN_LOG_LEVEL": "3"}
    return Run(script, env=os.environ | quiet, stderr=subprocess.DEVNULL)


def side_by_side(script, arguments):
    """The ratio of their times."""
    bare, sweep = bare_run(script), command(["sweep", *arguments])
    before = psutil.cpu_times()
    in_turns(bare, sweep)
    stolen = getattr(psutil.cpu_times(), "steal", 0) - getattr(before, "steal", 0)
    if bare.status or sweep.status:
        raise SystemExit(f"The script's exit status is {bare.status}, and the sweep's {sweep.status}.")
    print(f"Bare: {bare.seconds:.2f} s. Sweep: {sweep.seconds:.2f} s, {sweep.peak / 1e9:.2f} GB. Host: {stolen:.2f} s.")
    return sweep.seconds / bare.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--sizes")
    parser.add_argument("--square", action="store_true")
    parser.add_argument("--dtype", default=())
    parser.add_argument("--channels", default=())
    parser.add_argument("--out", help="where the sweep's reports go")
    rounds = argparse.ArgumentParser(add_help=False)
    for each in (parser, rounds):
        each.add_argument("--rounds", type=int, default=1)
    arguments, (_, for_sweep) = parser.parse_args(), rounds.parse_known_args()
    selection = select(
        sizes=arguments.sizes, square=arguments.square, dtypes=arguments.dtype, channels=arguments.channels
    )
    with tempfile.TemporaryDirectory() as folder:
        script, calls = bare_script(arguments.names or default_libraries(), selection, folder)
        print(f"{calls:,} calls")
        ratios = [side_by_side(script, [f"--out={folder}/report", *for_sweep]) for _ in range(arguments.rounds)]
    print(f"Ratio: {median(ratios):.2f}" + f" ({min(ratios):.2f} to {max(ratios):.2f})" * (len(ratios) > 1))


if __name__ == "__main__":
    main()
