import re

import pytest
from hypothesis import given, strategies as st

from resizecheck import UsageError
from resizecheck.adapters import registry
from resizecheck.resizers.names import expand, parse


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("PILLOW:Bicubic", "pillow:bicubic"),
        ("torch:nearest_exact", "torch:nearest-exact"),
        ("cv2:INTER-NEAREST-EXACT", "opencv:nearest_exact"),
        ("scikit-image:order0, Anti-Aliasing=False", "skimage:order0,anti_aliasing=false"),
        ("scipy:order1,mode=grid_constant,cval=2.0", "scipy:order1,mode=grid-constant,cval=2"),
        ("dali:INTERP_LINEAR,antialias=0,device=GPU", "dali:linear,antialias=false,device=gpu"),
    ],
)
def test_spelling_does_not_matter(typed, name):
    assert parse(typed).name == name


def test_a_bare_library_means_its_usual_modes_and_each_call_runs_once():
    names = [resizer.name for resizer in expand(["torchvision", "torchvision:bilinear,antialias=true"])]
    assert names == ["torchvision:nearest", "torchvision:bilinear,antialias=true", "torchvision:bicubic"]


@pytest.mark.parametrize("library", registry())
def test_all_means_every_mode(library):
    assert {resizer.mode for resizer in expand([f"{library}:all"])} == set(registry()[library].modes)


def test_options_on_a_bare_library_go_to_the_modes_that_take_them():
    assert {resizer.mode for resizer in expand(["torch,align_corners=true"])} == {"bilinear", "bicubic"}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("pilow:nearest", "Did you mean pillow?"),
        ("pillow:bilinaer", "Did you mean bilinear?"),
        ("opencv:bilinear", "Choose from: nearest, nearest_exact, linear"),
        ("torch:bilinear,antialiasing=true", "Did you mean antialias?"),
        ("torch:bilinear,antialias=maybe", "Choose from: true, false"),
        ("torch:bilinear,antialias", "needs a value"),
        ("torch:bilinear,antialias=1,antialias=0", "twice"),
        ("torch:nearest,antialias=true", "only with bilinear"),
        ("torch:lanczos", "only with antialias=true"),
        ("ffmpeg:area,device=gpu", "There are none"),
        ("scipy:order1,cval=inf", "takes a number"),
        ("pillow", "needs a mode"),
        ("py:resize.py", "py:path/to/file.py:func"),
        ("py:nowhere.py:func", "there is no file"),
    ],
)
def test_a_bad_name_names_the_fix(name, words):
    with pytest.raises(UsageError, match=re.escape(words)):
        parse(name)


WORDS = [
    "torch",
    "scipy",
    "py",
    "all",
    "bilinear",
    "order1",
    "antialias",
    "cval",
    "true",
    "1e3",
    *":,= @.-\n'",
]


@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join))
def test_any_name_is_read_and_written_back_or_refused(text):
    try:
        resizers = expand([text])
    except UsageError:
        return
    assert [parse(resizer.name) for resizer in resizers] == resizers
