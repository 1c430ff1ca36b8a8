"""Backward passes against the transpose of their own forward passes."""

import json

import numpy as np
import pytest
from releases import is_locked
from unusual import two_taps

import resizecheck
from resizecheck.cases import Case
from resizecheck.cases.content import upstream_for
from resizecheck.convention import Convention
from resizecheck.judge.gradients import judge_adjoint
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle


def matrix(source, target):
    return two_taps(np.eye(source)[:, :, None], (target, source))[:, :, 0]


def verdict(case, spoil_backward=lambda gradient: gradient, spoil_rows=lambda rows: rows):
    case = Case.parse(case)
    rows, columns = map(matrix, case.shape, case.size)
    rows = spoil_rows(rows)

    def forward(pixels):
        return (rows @ pixels.transpose(2, 0, 1) @ columns.T).transpose(1, 2, 0).astype(np.float32)

    image = InputImage.generated(case, "float32", 2)
    upstream = upstream_for(output := forward(image.pixels))
    gradient = spoil_backward((rows.T @ upstream.transpose(2, 0, 1) @ columns).transpose(1, 2, 0)).astype(np.float32)
    return judge_adjoint(
        image, judge_output(image, ConventionOracle(Convention()), output), upstream, gradient, forward
    ).verdict


def one_value_off(gradient):
    gradient[len(gradient) // 3, -1, 1] += 0.02
    return gradient


CASES = ["2x3:7x5", "40x31:17x64", "300x200:224x224"]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("spoil", [one_value_off, lambda g: g * 1.01, lambda g: g[::-1], lambda g: g[..., ::-1]])
def test_a_wrong_backward_pass_is_a_bug(case, spoil):
    assert verdict(case, spoil) == "bug"


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("spoil_rows", [lambda rows: rows, lambda rows: rows[::-1] * 0.9], ids=["right", "wrong"])
def test_the_transpose_passes_whether_or_not_the_forward_pass_is_right(case, spoil_rows):
    assert verdict(case, spoil_rows=spoil_rows) in ("exact", "rounding")


@pytest.mark.slow
@pytest.mark.needs("torch", "torchvision", "tensorflow")
def test_the_libraries_backward_passes_on_every_kind_of_case():
    cases = "7x9:13x4 4x1:2x1 26x3:22x130 130x3@1.05 9x7@1.8 9:4 3x4x5:5x2x7 7x9:13x4/batch 7x9:4x4/channels_last"
    names = ["torch:all", "torchvision:bicubic", "tensorflow:all", "tf1"]
    results = resizecheck.sweep(names, gradients=True, cases=cases.split(), dtypes="uint8,bfloat16,float32", channels=2)
    rows = [row for row in results.results if row.against == "adjoint"]
    assert results.exit_status == 0
    assert {key for row in rows for each in row.findings for key in each.known_bugs} >= (
        {"torch-antialias-width-1", "torch-scale-ignored"} if is_locked("torch") else set()
    )
    unsupported = {row.subject for row in rows if row.dtype == "float32" and row.verdict == "unsupported"}
    assert unsupported == {"tensorflow:area", "tensorflow:area,antialias=true", "tf1:area"}


@pytest.mark.needs("torch")
@pytest.mark.locked("torch")
def test_a_gradient_finding_has_a_script_that_shows_both_values(cli, capsys):
    arguments = ("--case=4x1:2x1", "--dtype=float32", "--channels=1", "--gradients", "--no-ledger", "--json")
    ran = cli("sweep", "torch:bilinear,antialias=true", *arguments)
    (finding,) = next(row for row in json.loads(ran.stdout)["results"] if row["against"] == "adjoint")["findings"]
    exec(finding["script"], {})
    printed = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert (ran.returncode, printed) == (1, pytest.approx([finding["actual"], finding["expected"]], abs=1e-6))
    assert abs(printed[0] - printed[1]) > 0.1
