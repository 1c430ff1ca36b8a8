"""The sizes that a pipeline's code names now, and did not when it was pinned. No stored output speaks for those."""

from dataclasses import replace

from resizecheck.base.causes import Detail
from resizecheck.base.result_parts import Unavailable
from resizecheck.cases.from_code import shapes_from
from resizecheck.cases.photos import has_default_scenes, is_shape, parse_shapes, spell_shape
from resizecheck.cases.sources import parse_cases
from resizecheck.cases.yuv import even
from resizecheck.checkers.pipelines.inputs import with_answers
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.judge.judgement import Failure
from resizecheck.pins.gaps import cannot_vouch
from resizecheck.pins.photos import PinnedPhotos, has_pixels
from resizecheck.pipelines.checking import check
from resizecheck.pipelines.differences import fault_of
from resizecheck.pipelines.mismatch import Mismatch
from resizecheck.pipelines.tally import PipelineTally


def check_new_sizes(session: PipelineSession, pin: PinnedPhotos, tally: PipelineTally) -> None:
    """They are held to the pinned recipe. A pin on chosen sizes, or from an earlier release, has only its own."""
    (side,) = session.sides
    if not has_default_scenes(parse_cases(pin.cases)[1]):
        return
    refused = parse_shapes(label for label, each in pin.cases.items() if is_shape(label) and not has_pixels(each))
    named = dict.fromkeys(even(each) if side.yuv else each for each in shapes_from(side.numbers))
    shapes = [each for each in named if spell_shape(each) not in pin.cases]
    if any(chain.unconfirmed or chain.measured for chain in pin.recipe.values()):
        # A fraction is far more often a factor of the normalising than an aspect ratio.
        whole = side.numbers._replace(others=[each for each in side.numbers.others if each % 1 == 0])
        new_sizes = [spell_shape(each) for each in shapes_from(whole) if each in shapes]
        session.unavailable += [Unavailable(side.name, cannot_vouch(each), asked=True) for each in new_sizes[:1]]
        return
    for given, ((outputs, _),) in with_answers(session, shapes):
        if isinstance(outputs, Failure):
            is_usual = min(given.photo.shape) <= max(map(min, refused), default=0)  # it refused small images then too
            faults = [] if is_usual else [Mismatch(None, outputs.verdict, outputs.cause)]
        else:
            checks = {name: check(pin.recipe[name], given.photo, outputs[name]) for name in outputs.keys() & pin.recipe}
            faults = [replace(fault_of(each, side.name), output=name) for name, each in checks.items() if each.fault]
        if new := [replace(each, cause=each.cause.within(Detail.AT_NEW_SIZE)) for each in faults if not each.known]:
            tally.add(given.label, new, new[0].change, given.photo.shape)
