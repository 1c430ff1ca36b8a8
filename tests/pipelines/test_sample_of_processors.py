"""A sample of `nox -s processors`."""

import pytest
from processors.subjects import transforms
from processors.trials import compared, identified

pytestmark = pytest.mark.needs("torchvision", "pillow")
CASES = "500x333,49x49"


@pytest.mark.parametrize("name", ["Siglip2", "Mllama", pytest.param("Cohere2Vision", marks=pytest.mark.slow)])
def test_every_step_of_a_processor_is_confirmed(name):
    pytest.importorskip("transformers")
    found = identified(name, f"{name}ImageProcessor", cases=CASES)
    assert (found.obstacle, found.bugs) == ("", [])


@pytest.mark.slow
def test_a_processor_that_is_not_confirmed_says_why_and_its_back_ends_still_differ_by_rounding():
    pytest.importorskip("transformers")
    found = identified("MiniCPMV4_6", "MiniCPMV4_6ImageProcessor", cases=CASES)
    assert ("regular arrangement of patches" in found.obstacle, found.bugs) == (True, [])
    pair = compared("MiniCPMV4_6", ["MiniCPMV4_6ImageProcessorPil", "MiniCPMV4_6ImageProcessor"], CASES)
    assert (pair.verdict, pair.faults) == ("rounding", [])


def test_every_step_of_a_transform_of_timm_is_confirmed():
    pytest.importorskip("timm")
    name, settings = next((name, each) for name, each in transforms().items() if each["crop_mode"] == "squash")
    found = identified(name, settings=settings, cases=CASES)
    assert (found.obstacle, found.measured, found.bugs) == ("", [], [])
