from collections import Counter
from hashlib import sha256
from itertools import product

import numpy as np
import pytest
from hypothesis import given, strategies as st

from resizecheck import UsageError
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.dtypes import DTYPES, FLOATS, INTEGERS, integer_limits
from resizecheck.cases.selection import select

ALL_PAIRS = Counter(product(range(1, 101), repeat=2))


def test_each_length_pair_occurs_once_on_each_axis_and_corner_shapes_follow():
    cases = select().expand()
    for axis in (0, 1):
        assert Counter((case.shape[axis], case.size[axis]) for case in cases[:10_000]) == ALL_PAIRS
    assert {"1x1:1x1", "2x2:1x1", "4x1:2x1", "1x3:2x1", "3x4:3x4", "32x48:16x24"} <= set(map(str, cases))
    assert len(cases) == len(set(cases)) < 10_030


def test_square_is_exactly_the_square_cases():
    assert select(square=True).expand() == [Case((n, n), (m, m)) for n, m in ALL_PAIRS]


def test_cases_alone_run_alone_and_with_sizes_run_too():
    assert list(map(str, select(cases=["8x1:4x1", "8X1 : 4\N{MULTIPLICATION SIGN}1"]).expand())) == ["8x1:4x1"]
    assert list(map(str, select(cases="8x1:4x1", sizes=2, square=True).expand())) == ["2x2:2x2", "8x1:4x1"]


def test_scale_factors_take_the_place_of_output_sizes():
    assert list(map(str, select(sizes=32, scales="0.5,1x2.40").expand())) == ["32x32@0.5", "32x32@1x2.4"]


def test_cases_and_images_never_change():
    """Stored results name cases, and would describe other inputs if these moved."""
    cases = select().expand()
    images = [image_for(case, dtype, 3) for case in cases[:50] for dtype in ("uint8", "float32")]
    digest = sha256(" ".join(map(str, cases)).encode() + b"".join(image.tobytes() for image in images))
    assert digest.hexdigest()[:16] == "d3390d76f8890622"


@pytest.mark.parametrize("dtype", DTYPES)
def test_content_spans_the_range_with_hard_edges(dtype):
    image = image_for(Case((12, 12), (5, 5)), dtype, 1).astype(float)
    low, high = integer_limits(dtype) or (0, 1)
    assert (image.min(), image.max()) == (low, high)
    assert max(np.abs(np.diff(image, axis=axis)).max() for axis in (0, 1)) == high - low


def test_each_length_pair_occurs_once_on_each_axis_of_a_volume():
    cases = select(sizes="1-9", ranks=3).expand()
    for axis in range(3):
        assert sorted((case.shape[axis], case.size[axis]) for case in cases) == list(product(range(1, 10), repeat=2))


@given(st.integers(2, 15), st.integers(2, 40), st.integers(1, 50), st.sampled_from(INTEGERS + FLOATS))
def test_no_pixel_equals_a_neighbour(height, width, target, dtype):
    image = image_for(Case((height, width), (target, 3)), dtype, 3)
    pairs = [(image[1:], image[:-1]), (image[:, 1:], image[:, :-1])]
    pairs += [(image[1:, 1:], image[:-1, :-1]), (image[1:, :-1], image[:-1, 1:])]
    assert all((one != other).all() for one, other in pairs)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sizes": "10-1"}, "rising ranges"),
        ({"sizes": "0-5"}, "between 1 and"),
        ({"sizes": "224x224"}, "--case"),
        ({"sizes": ""}, "as in 1-100"),
        ({"sizes": "1-5000"}, "at most 2,000,000"),
        ({"sizes": "1-5", "quick": True}, "either"),
        ({"cases": "8x1"}, "8x1:4x1"),
        ({"cases": "4x4:2"}, "8x1:4x1"),
        ({"cases": "4x4:2x2/stridde"}, "Did you mean strided?"),
        ({"cases": "4x4:2x2/batch/strided"}, "as two cases"),
        ({"cases": "4x4@1x2x3"}, "one for each axis"),
        ({"layouts": "tall", "ranks": 1}, "no other axis"),
        ({"ranks": "4"}, "Choose from: 2, 1, 3"),
        ({"cases": "99999x99999:1x1"}, "too large"),
        ({"scales": "nan"}, "such as 0.5"),
        ({"scales": "-2"}, "such as 0.5"),
        ({"dtypes": "flaot32"}, "Did you mean float32?"),
        ({"channels": "0"}, "from 1 to"),
    ],
)
def test_bad_input_names_the_fix(options, words):
    with pytest.raises(UsageError, match=words.replace("?", r"\?")):
        select(**options).expand()


@given(st.text("0123456789x:@.,-/ e\N{SUPERSCRIPT TWO}", max_size=14))
def test_any_case_text_is_read_and_written_back_or_refused(text):
    try:
        case = Case.parse(text)
    except UsageError:
        return
    assert Case.parse(str(case)) == case


@pytest.mark.parametrize(
    "text",
    [
        "480,640:224,224",
        "480, 640 : 224, 224",
        "480 640:224 224",
        "(480, 640) -> (224, 224)",
        "[480,640]:[224,224]",
        "480*640:224*224",
        "480x640->224x224",
        "480x640 to 224x224",
        "480x640,224x224",
        "480x640 224x224",
        ((480, 640), (224, 224)),
    ],
)
def test_a_case_in_another_spelling_is_quoted_whole_and_spelled_right(text):
    with pytest.raises(UsageError) as refusal:
        select(cases=[text])
    assert (repr(str(text)) in str(refusal.value), str(refusal.value)[-17:]) == (True, " 480x640:224x224.")


def test_commas_separate_cases_and_nothing_is_guessed(cli):
    assert select(cases="8:4, 16:8,4x4@2").cases == ("8:4", "16:8", "4x4@2")
    for text in ("1,000:2,000", "8x8:4x4,480,640:224,224"):
        with pytest.raises(UsageError, match=r"A comma separates one case from the next.* as in 8x1:4x1"):
            select(cases=text)
    assert "without spaces" in cli("sweep", "pillow", "--case", "480", "640:224", "224").stderr
