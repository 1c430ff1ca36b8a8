"""The runtimes in which an ONNX port is checked, by `port` and by the test that comes with the port."""

from importlib import metadata
from importlib.util import find_spec
from typing import NamedTuple

from resizecheck.adapters import registry
from resizecheck.cases import Case

_ONNX_RUNTIME = """\
import numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
model = onnxruntime.InferenceSession(file, options, ['CPUExecutionProvider'])
names = [each.name for each in model.get_inputs()]
function = lambda *inputs: model.run(None, dict(zip(names, map(numpy.asarray, inputs))))[0]"""

_OPENVINO = """\
import openvino
model = openvino.Core().compile_model(file, 'CPU', {'INFERENCE_NUM_THREADS': 1, 'INFERENCE_PRECISION_HINT': 'f32'})
function = lambda image, *size: model(image)[0]"""


class Runtime(NamedTuple):
    module: str
    """It is also the name of its adapter."""
    loading: str
    has_float64: bool
    """A model for any size needs it. OpenVINO takes such a model, and computes it in float32."""

    @property
    def lines(self) -> str:
        """They load the model in `file` as `function(image)`, or `function(image, size)`."""
        return f"{registry()[self.module].before_import}\n{self.loading}".strip()

    @property
    def release(self) -> str:
        """Its title, and the installed version if a package records that."""
        adapter = registry()[self.module]
        versions = [each.version for name in adapter.distributions for each in metadata.distributions(name=name)]
        return " ".join([adapter.title, *versions[:1]])


RUNTIMES = (Runtime("onnxruntime", _ONNX_RUNTIME, has_float64=True), Runtime("openvino", _OPENVINO, has_float64=False))


def runtimes_for(case: Case | None) -> list[Runtime]:
    """Those that can run a model for this case, or without one a model for any size."""
    return [each for each in RUNTIMES if case or each.has_float64]


def installed_runtimes(case: Case | None) -> list[Runtime]:
    return [each for each in runtimes_for(case) if find_spec(each.module)]
