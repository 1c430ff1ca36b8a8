"""Options, scale factors and scripts. test_conformance.py has every mode on sizes."""

import ast

import numpy as np
import pytest
from packaging.version import Version

import resizecheck
from resizecheck.adapters import registry
from resizecheck.bulk.outcomes import Outcomes
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.resizers.names import expand, parse
from resizecheck.resizers.subject import Subject
from resizecheck.runner.callers import LocalCaller

OTHER_OPTIONS = {
    "opencv": [],
    "onnxruntime": [
        "cubic,cubic_coeff_a=-0.5,antialias=1",
        "linear,coordinate_transformation_mode=half_pixel_symmetric",
    ],
    "torch": ["bilinear,recompute_scale_factor=true", "nearest,recompute_scale_factor=true"],
    "dali": ["linear,subpixel_scale=false", "cubic,min_filter=triangular", "nn,min_filter=gaussian"],
    "scipy": [
        f"order{order},grid_mode={grid},mode={mode},cval=1"
        for order in (0, 3)
        for grid in ("true", "false")
        for mode in ("constant", "mirror", "reflect", "grid-constant", "grid-wrap")
    ],
    "skimage": [
        *(f"order{order},mode={mode}" for order in (1, 5) for mode in ("constant", "edge", "symmetric", "wrap")),
        "order0,anti_aliasing=true",
        "order3,clip=false,preserve_range=true",
        "order1,mode=constant,cval=0.5",
    ],
}


def each_library(libraries):
    return pytest.mark.parametrize("library", [pytest.param(name, marks=pytest.mark.needs(name)) for name in libraries])


@pytest.mark.slow_after(3)
@each_library(OTHER_OPTIONS)
def test_scale_factors_and_other_options_keep_their_promise(library):
    names = [f"{library}:all", *(f"{library}:{options}" for options in OTHER_OPTIONS[library])]
    results = resizecheck.sweep(names, sizes="1-5,13,32,49", scales="0.1234,0.5,0.9999,1.05,1.8,1x2.4", channels=3)
    assert [(row.subject, each.cause, each.case) for row, each in results.findings() if each.is_new] == []
    by_scale = [row for row in results.results if "tensor_resize" not in row.subject + row.against]
    assert all(row.verdict != "unsupported" for row in by_scale if row.dtype == "float32")


@pytest.mark.slow_after(2)
@each_library(registry())
def test_a_script_prints_the_values_of_its_finding(library, run_script):
    name = f"{library}:{registry()[library].usual[-1]}"
    partner = "pillow:hamming" if library != "pillow" else "opencv:linear"
    (row,) = resizecheck.compare(name, partner, cases="20x17:9x23", dtypes="float32", channels=3).results
    (finding,) = row.findings
    ran = run_script(finding.script)
    printed = [float(line.split()[-1]) for line in ran.stdout.splitlines()]
    assert printed == pytest.approx([finding.actual, finding.expected], abs=1e-7), ran.stderr


def test_all_code_is_python_3_8():
    for resizer in expand(f"{library}:all" for library in registry()):
        for kind in (("uint8", 3, False), ("float32", 1, True)):
            code = Subject(resizer, Version("99")).code(InputFormat(*kind))
            for source in (code.setup, code.body, code.batch, resizer.adapter.prepare):
                assert isinstance(ast.parse(source, feature_version=(3, 8)), ast.Module)


@pytest.mark.needs("pillow", "torch")
def test_input_that_a_library_does_not_take_is_unsupported_and_no_failure():
    results = resizecheck.sweep(["torch:area", "pillow:box"], cases=["4x4:2x2", "4x4@0.5"], channels=1)
    verdicts = {(row.subject, row.dtype): row.verdicts for row in results.results if row.against == "promise"}
    assert verdicts["torch:area", "uint8"] == {"unsupported": 2}
    assert verdicts["pillow:box", "float32"]["unsupported"] == 1
    assert results.exit_status == 0


@pytest.mark.needs("dali")
def test_a_dali_batch_equals_single_calls_and_a_failed_pipeline_spoils_no_later_case():
    code, caller = Subject(parse("dali:cubic"), Version("2.4")).code(InputFormat("uint8")), LocalCaller()
    cases = [Case((n, 9), (5, n + 3)) for n in range(1, 80)]
    images = [InputImage.generated(case, "uint8", 1 + number % 3) for number, case in enumerate(cases)]
    singly = [caller.call(code, image.pixels, image.case) for image in images]
    images[3] = InputImage(cases[3], image_for(cases[3], "float32", 1))
    blocks = []
    items = caller.call_each(code, [image.pixels for image in images], cases, blocks)
    batched = list(map(Outcomes(items, blocks).at, range(len(images))))
    assert batched.pop(3).verdict == "error"
    assert all(np.array_equal(one, other) for one, other in zip(batched, singly[:3] + singly[4:], strict=True))


@pytest.mark.slow_after(2)
@each_library(["pillow", "opencv", "torch", "dali", "onnxruntime"])
def test_real_sizes_keep_their_promise(library):
    results = resizecheck.sweep(library, sizes="real", channels=1)
    assert [(row.subject, each.cause, each.case) for row, each in results.findings() if each.is_new] == []
