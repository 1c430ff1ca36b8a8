"""Names the steps that a random pipeline draws anew for each call, and checks the resize that it was traced to make."""

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.calls import Trace
from resizecheck.pipelines.checking import checked_call
from resizecheck.pipelines.finding.colours import Run, fit_colours, flat
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.arrange import Arrange
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.layout import Layout, layout_of
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.sizing import Aim, Sizing
from resizecheck.pipelines.steps.step import Shape

_CALLS, _TRACED_CALLS = 24, 4
_FLIPS = ("upside down", "left to right")


def random_steps(run: Run, trace: Trace, shape: Shape) -> dict[str, str]:
    """By stage, in words. Empty if none that has a name shows in a few calls."""
    plain, found = flat(shape, (200, 90, 30)), {}
    if (like := run(plain)) is None or (layout := layout_of(like)) is None:
        return {}
    colours = np.array([np.median(each, axis=(1, 2)) for each in _planes(run, layout, plain)])
    if recolours := bool(np.ptp(colours, axis=0).max() > 0.02 * np.abs(colours).max()):
        found[Normalize.stage] = "a random change of colours"
    ramps = (np.uint8(40 + 170 * each / each.max(initial=1)) for each in np.indices(shape))
    lines = [np.array([_line(each[0]) for each in _planes(run, layout, np.dstack([ramp] * 3))]) for ramp in ramps]
    span = max(float(np.abs(each[:, 1:]).max()) for each in lines)
    rises = [each[:, 1 + axis] for axis, each in enumerate(lines)]
    if any(np.ptp(each[:, 2 - axis]) > span / 20 for axis, each in enumerate(lines)):
        return found | {Arrange.stage: "a random turn"}
    if flips := [way for way, each in zip(_FLIPS, rises, strict=True) if each.min() < 0 < each.max()]:
        found[Arrange.stage] = f"a random flip {' and '.join(flips)}"
    sizes = {tuple(each[:2] for each in trace(plain)) for _ in range(_TRACED_CALLS)}
    if len(sizes) > 1 or (not recolours and any(np.ptp(np.abs(each)) > span / 20 for each in rises)):
        found[Crop.stage] = "a crop of random size and place"
    elif not recolours and any(np.ptp(each[:, 0]) > span / 50 for each in lines):
        found[Crop.stage] = "a crop at a random place"
    return found


def _planes(run: Run, layout: Layout, image: Image) -> list[Floats]:
    outputs = (layout.planes(each) for each in (run(image) for _ in range(_CALLS)) if each is not None)
    return [each for each in outputs if each is not None] or [np.zeros((1, 2, 2))]


def _line(plane: Floats) -> list[float]:
    """The level in the middle of a ramp, and how much it rises down the middle half and across it."""
    (top, bottom), (left, right) = ((length // 4, length - 1 - length // 4) for length in plane.shape)
    corners = plane[[top, bottom]][:, [left, right]]
    return [float(corners.mean()), float(np.diff(corners, axis=0).mean()), float(np.diff(corners, axis=1).mean())]


def steady_chain(run: Run, trace: Trace, shape: Shape, random: dict[str, str]) -> Chain:
    """What is the same in all calls. `trace` keeps the pixels of each resize, which is held to its own input."""
    chain = fit_colours(run, shape)[0]
    steady = {ChannelOrder.stage, Normalize.stage} if Normalize.stage not in random else set()
    steady = (steady | {Layout.stage}) - {*chain.unconfirmed}
    calls = [call for _ in range(_TRACED_CALLS) for call in trace(make_photo(*shape))[-1:]]
    for resize in calls[0].resizes() if calls else ():
        if all(checked_call(each, resize) for each in calls):
            chain, steady = chain.with_step(resize).with_step(Sizing(Aim.FIXED, calls[0].size)), steady | {resize.stage}
            break
    obstacle = f"it is random, with {' and '.join(random.values())}"
    return Chain(chain.steps).doubting(obstacle, *(each for each in STAGES if each not in steady))
