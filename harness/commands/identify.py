"""`identify`."""

from typing_extensions import Unpack

from resizecheck.base.files import PathName
from resizecheck.checkers.checker import checker_of
from resizecheck.commands.identify_model import identify_model
from resizecheck.commands.reporting import reported
from resizecheck.reports.folder import delivery
from resizecheck.resizers.names import Name, parse
from resizecheck.resizers.onnx_nodes import whole_model
from resizecheck.results import Command, Results
from resizecheck.session.options import Options


@reported(Command.IDENTIFY)
def identify(name: Name, *, out: PathName | None = None, **options: Unpack[Options]) -> Results:
    """Recover a resizer's convention from its outputs alone, and find the installed library calls that equal it.

    The convention is fitted on fixed sizes and checked on others. `Results.identification` has it, with the integer
    model if one gives every uint8 value, and `Results.matches` has the calls. If it explains at most half of the
    images, no match is claimed, and the summary says whether the function is not deterministic, not linear, not
    separable or just unknown. The exit status is 0 either way, and 2 if there was no image at all. A dtype on which the
    function always raises is left out.

    For a pipeline it recovers the stages, and exits with 1 if one cannot be confirmed. `out` also gets them as Python.

    For a model file `Results.nodes` has each Resize and Upsample node, those of subgraphs and functions too. A node
    without a name goes by its output's. As a resizer, a node runs alone in ONNX Runtime, with its own opset, attributes
    and axes. Unless you choose others, it gets its own dtype and the sizes that the model fixes: one case, a few inputs
    for a fixed output size or factor, or else the quick sizes. A factor that gives no whole length stays a factor, so
    the other side has to take one. A node that cannot be run so is listed with its `obstacle`.
    """
    if model := whole_model(name):
        return delivery(out)(identify_model(*model, options))
    resizer = parse(name)
    deliver = delivery(out)
    return deliver(checker_of(resizer).identify(resizer, options))
