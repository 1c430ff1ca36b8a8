"""Causes are data, and their sentences decide nothing."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from resizecheck.base.causes import CauseCode, Detail, Trait
from resizecheck.base.wording import SENTENCES

ROOT = Path(__file__).parents[2]
RESIZERS = ROOT / "tests/resizers"
WORDS = [*CauseCode, *Detail, *Trait]
# Every process of the run, workers included, words each cause as «its facts and parts».
REWORDING = """
from resizecheck.base.wording import SENTENCES
for code, text in SENTENCES.items():
    SENTENCES[code] = text and "«" + " {}" * text.count("{}") + (" {parts}" if "{parts}" in text else "") + "»"
"""
SENTENCE_KEYS = ("cause", "causes", "symptom")
NEAREST = "torch:nearest opencv:nearest_exact pillow:nearest scipy:order0,mode=nearest,grid_mode=true"
FAULTY = f"py:{RESIZERS}/planted.py:last_row_is_zero py:{RESIZERS}/unruly.py:exits"
COMMANDS = [
    f"sweep {NEAREST} pillow:bicubic opencv:cubic opencv:linear {FAULTY} --sizes=1-4,49 --case=3x3:2x2 --channels=1",
    "compare torch:bilinear opencv:linear --sizes=5,32 --scales=0.5,1.8",
    "explain a.npy pillow:bicubic opencv:linear --size=17x19",
    "match pillow:bicubic --in=opencv --sizes=2,5,9",
    f"verify pillow:bicubic opencv:nearest_exact --pins={ROOT}/tests/fixtures/pins-format-1.json",
]


def without_sentences(data):
    if isinstance(data, dict):
        return {key: without_sentences(value) for key, value in data.items() if key not in SENTENCE_KEYS}
    return list(map(without_sentences, data)) if isinstance(data, list) else data


def tables(report):
    """With None for each cell in a column of causes."""
    rows = [[cell.strip() for cell in line.split(" | ")] for line in report.splitlines() if line.startswith("| ")]
    found, causes = [], []
    for row, below in zip(rows, [*rows[1:], [""]], strict=False):
        if below[0] == "| ---":
            causes = [number for number, title in enumerate(row) if title.rstrip(" |").endswith("cause")]
        found.append([None if number in causes else cell for number, cell in enumerate(row)])
    return found


@pytest.mark.slow
@pytest.mark.needs("pillow", "opencv", "torch", "scipy")
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_rewording_every_sentence_leaves_all_counts_and_tables_the_same(command, cli, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).integers(0, 256, (40, 30, 3), dtype=np.uint8))
    (tmp_path / "sitecustomize.py").write_text(REWORDING, encoding="utf-8")
    runs = []
    for environment in ({}, {"PYTHONPATH": str(tmp_path)}):
        ran = cli(*command.split(), "--out=out", "--json", env=os.environ | environment)
        report = (tmp_path / "out/report.md").read_text(encoding="utf-8")
        runs.append((ran.returncode, without_sentences(json.loads(ran.stdout)), tables(report), report.count("\n")))
        causes = [finding["cause"] for row in json.loads(ran.stdout)["results"] for finding in row["findings"]]
        assert {"«" in cause for cause in causes} == {bool(environment)}
    assert runs[0] == runs[1]


def test_every_word_is_unique_and_has_a_sentence():
    assert len({word.value for word in WORDS}) == len(WORDS) == len(SENTENCES)


def test_the_docs_list_every_word_that_results_can_hold():
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/causes.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(first_cells))) == {*CauseCode, *Detail} - {Detail.LIST}
