from .base.errors import UsageError as UsageError
from .commands.bench import bench as bench
from .commands.compare import (
    assert_same_resize as assert_same_resize,
    compare as compare,
    report as report,
    support as support,
)
from .commands.explain import explain as explain
from .commands.export import export as export
from .commands.identify import identify as identify
from .commands.list_libraries import list_libraries as list_libraries
from .commands.match import match as match
from .commands.merge import merge as merge
from .commands.pin import pin as pin, unpin as unpin, verify as verify
from .commands.sweep import sweep as sweep
from .commands.upgrade import bisect as bisect, upgrade as upgrade
from .reference.onnx_operator import onnx_resize as onnx_resize
from .reports.results_file import load_results as load_results
from .results import (
    Equivalent as Equivalent,
    Explanation as Explanation,
    Finding as Finding,
    Identification as Identification,
    Library as Library,
    Results as Results,
    Row as Row,
    Support as Support,
    Timing as Timing,
)
