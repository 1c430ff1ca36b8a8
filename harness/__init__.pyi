from .base.causes import CauseCode as CauseCode
from .base.errors import UsageError as UsageError
from .base.verdicts import Verdict as Verdict
from .commands.bench import bench as bench
from .commands.check_adapter import check_adapter as check_adapter
from .commands.compare import (
    assert_same_resize as assert_same_resize,
    compare as compare,
)
from .commands.explain import explain as explain
from .commands.export import export as export
from .commands.identify import identify as identify
from .commands.list_libraries import list_libraries as list_libraries
from .commands.match import match as match
from .commands.merge import merge as merge
from .commands.pin import pin as pin, unpin as unpin
from .commands.port import port as port
from .commands.support import support as support
from .commands.sweep import sweep as sweep
from .commands.upgrade import bisect as bisect, upgrade as upgrade, upgrade_pins as upgrade_pins
from .commands.verify import verify as verify
from .commands.watch import watch as watch
from .reference.onnx_operator import onnx_resize as onnx_resize
from .reports.folder import load_results as load_results, report as report
from .resizers.pipelines import pipeline as pipeline
from .results import (
    CallRecord as CallRecord,
    Claim as Claim,
    Equivalent as Equivalent,
    Explanation as Explanation,
    Finding as Finding,
    Identification as Identification,
    Impact as Impact,
    Library as Library,
    Port as Port,
    Results as Results,
    Row as Row,
    Support as Support,
    Timing as Timing,
)
