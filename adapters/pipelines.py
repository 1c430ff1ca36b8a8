"""The lines that call a pipeline, and those that load one from transformers or timm. Python 3.8 runs them."""

import re
from collections.abc import Sequence
from enum import auto
from functools import cache
from inspect import getsource
from textwrap import indent
from typing import NamedTuple

from resizecheck.adapters import returned, tracing, with_targets
from resizecheck.adapters.interface import Code
from resizecheck.adapters.shipping import HookSources, loading
from resizecheck.base.words import Word
from resizecheck.cases import targets as made_targets
from resizecheck.cases.png import png_bytes


class Input(Word):
    """What a pipeline is handed."""

    ARRAY, BGR, PIL, TENSOR, PATH = auto(), auto(), auto(), auto(), auto()
    RGBA, MASK, NV12, I420 = auto(), auto(), auto(), auto()


FRAMES = (Input.NV12, Input.I420)


class Hub(NamedTuple):
    """What transformers is to load."""

    place: str
    """A repository or a folder."""
    revision: str | None = None
    trust_remote_code: bool | None = None
    """None if the user has not said."""


_AS_IT_IS = "outputs = call(image.copy(), shape, targets)"
_GIVEN = {
    Input.ARRAY: _AS_IT_IS,
    Input.BGR: """\
bgr = image.copy()
bgr[:, :, 0], bgr[:, :, 2] = image[:, :, 2], image[:, :, 0]  # several times as fast as copying image[:, :, ::-1]
outputs = call(bgr, shape, targets)""",
    Input.PIL: "import PIL.Image\noutputs = call(PIL.Image.fromarray(image), shape, targets)",
    Input.TENSOR: "import torch\noutputs = call(torch.from_numpy(image.transpose(2, 0, 1).copy()), shape, targets)",
    Input.PATH: f"""\
import struct, tempfile, zlib
{getsource(png_bytes)}
with tempfile.TemporaryDirectory() as folder:
    with open(folder + '/image.png', 'wb') as file:
        file.write(png_bytes(image, compression=0))
    outputs = call(file.name, shape, targets)""",
    Input.RGBA: """\
rgba = np.full((*shape, 4), 255, np.uint8)
rgba[:, :, : image.shape[2]] = image
outputs = call(rgba, shape, targets)""",
    Input.MASK: "outputs = call(image[:, :, 1].copy(), shape, targets)",
    **dict.fromkeys(FRAMES, f"shape = shape[0] * 2 // 3, shape[1]\n{_AS_IT_IS}"),
}
_ON_FILE = {
    Input.PATH: "outputs = call(path, shape, targets)",
    Input.PIL: """\
import PIL.Image
with PIL.Image.open(path) as picture:
    outputs = call(picture, picture.size[::-1], targets)""",
}
_SEEDED = """\
import random, sys
seeders = random.seed, np.random.seed, getattr(sys.modules.get('torch'), 'manual_seed', None)
composes = [function, *getattr(function, '__globals__', {{}}).values()]
seeders += tuple(getattr(each, 'set_random_seed', None) for each in composes if is_from(each, 'albumentations'))
[each({seed}) for each in seeders if each]
"""
_WATCHED = """\
import sys
names = {{}}
def note(frame, event, builtin):
    if event == 'call':
        names['%s.%s' % (frame.f_globals.get('__name__'), frame.f_code.co_name)] = None
    elif event == 'c_call':
        names['%s.%s' % (builtin.__module__ or 'cv2', builtin.__name__)] = None  # OpenCV's name no module
sys.setprofile(note)
try:
{call}
finally:
    sys.setprofile(None)
out = packed({{name: np.zeros(0) for name in names}})"""
TARGETS_TAKEN = "out = packed({name: np.array(needs) for name, needs in targets_taken(function).items()})"
"""Its outputs are the targets that the pipeline takes, each with whether it cannot do without."""

_REPEATED = """\
import random, sys, time
def once():
{once}
    return {{name: array.tobytes() for name, array in outputs.items()}}
def generators():
    torch = sys.modules.get('torch')
    return random.getstate(), np.random.get_state()[2], torch and torch.get_rng_state().tolist()
before, first = generators(), once()
share = 20 if generators() == before else 1
deadline = time.monotonic() + {seconds} / share
later = (once() for _ in range(5000 // share) if time.monotonic() < deadline)
other = next((each for each in later if each != first), first)
out = packed({{name: np.zeros(0) for name in {{**first, **other}} if first.get(name) != other.get(name)}})"""
_TRACED = """\
import pickle
if '_tracer' not in globals():
{loading}
    globals()['_tracer'] = names['Tracer']({hooks!r})
{preparing}
with _tracer:
{call}"""
_CALLS = "\nout = np.frombuffer(pickle.dumps(_tracer.calls, 4), np.uint8)"
_BOTH = "\nout = np.frombuffer(pickle.dumps((packed(outputs).tobytes(), _tracer.calls), 4), np.uint8)"
_REPLACING = """\
shape, pixels, _tracer.results = pickle.loads(image.tobytes())
image, _tracer.keeps_pixels = np.frombuffer(pixels, np.uint8).reshape(shape), True"""
_CALL = """
needed = [name for name, needs in targets_taken(function).items() if needs or name == {output!r}]
def call(given, shape, targets):
    result = called(function, given, shape, dict.fromkeys([*needed, *targets]))
    return chosen(outputs_of(result, given), {output!r})"""
PACKING = "\nout = packed(outputs)"
"""The last line of a call. Before it, `outputs` has the arrays by their names."""
NO_SUCH_OUTPUT, OPAQUE_OUTPUT = "it has no output", "content cannot be compared"
"""Words by which those lines refuse an output."""

CUSTOM_CODE = "custom code"
"""The words by which both transformers and these lines refuse a model that has code of its own."""

# Unless it is told, transformers asks at the terminal whether to run such code, or takes a class of its own in silence.
_HUB = """\
import os, transformers
place, trust = os.path.expanduser({place!r}), {trust_remote_code!r}
hub = {{'revision': {revision!r}, 'trust_remote_code': bool(trust)}}

def refuse_custom_code(read, *loaders):
    try:
        named = read(place, revision=hub['revision'])[0].get('auto_map', ())
    except OSError:  # it need not have this file
        return
    if trust is None and any(each.startswith(loaders) for each in named):
        raise PermissionError('it has custom code')
"""

# transformers 5 chooses by `backend`, and earlier releases by `use_fast`. Either falls back in silence.
_HUGGING_FACE = """\
for read in (transformers.ImageProcessingMixin.get_image_processor_dict, transformers.PretrainedConfig.get_config_dict):
    refuse_custom_code(read, 'AutoImageProcessor', 'AutoFeatureExtractor')
backend, choice = {backend!r}, {{}}
if backend and hasattr(transformers, 'PilBackend'):
    choice = {{'backend': backend}}
elif backend:
    choice = {{'use_fast': backend == 'torchvision'}}
processor = transformers.AutoImageProcessor.from_pretrained(place, **hub, **choice)
kinds = ' '.join(kind.__name__ for kind in type(processor).__mro__)
is_fast = 'TorchvisionBackend' in kinds or 'BaseImageProcessorFast' in kinds
if backend and is_fast != (backend == 'torchvision'):
    raise LookupError('this processor has no %s back end here' % backend)
tensors = 'pt' if is_fast or 'TimmWrapper' in kinds else 'np'
function = lambda image: processor(images=image, return_tensors=tensors)"""

TIMM_NAME = """\
import os, timm
name = {place!r}
if os.path.isdir(os.path.expanduser(name)):
    name = 'local-dir:' + os.path.expanduser(name)
elif '/' in name and ':' not in name:
    name = 'hf-hub:' + name"""
_TIMM = """
model = timm.create_model(name, pretrained=False)
function = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
del model"""


def code(setup: str, given: Input, output: str | None, targets: Sequence[str] = ()) -> Code:
    """`setup` defines `function`. It is handed these targets, beside those that it cannot do without."""
    body = f"shape, targets = image.shape[:2], {tuple(targets)}\n{_GIVEN[given]}{PACKING}"
    return Code(f"{setup}\n{_helpers()}\n{_CALL.format(output=output)}", body)


@cache
def _helpers() -> str:
    """They are run beside the user's setup, where resizecheck may not be installed."""
    sources = (getsource(each).partition("\n\n")[2] for each in (returned, made_targets, with_targets))
    return re.sub("(?m)^from resizecheck.*", "", "\n".join(sources))


def seeded(code: Code, seed: int) -> Code:
    """Python's, NumPy's, torch's and albumentations' generators start from this seed in each call."""
    return code._replace(body=_SEEDED.format(seed=seed) + code.body)


def watched(code: Code) -> Code:
    """Its outputs are named for the functions that the pipeline calls, in their order."""
    return code._replace(body=_WATCHED.format(call=indent(code.body.removesuffix(PACKING), "    ")))


def repeated(code: Code, seconds: float) -> Code:
    """Its outputs are those that many calls on one image do not all give alike. It takes about that long at most."""
    return code._replace(body=_REPEATED.format(once=indent(code.body.removesuffix(PACKING), "    "), seconds=seconds))


def traced(code: Code, hooks: HookSources, *, keeps_pixels: bool) -> Code:
    """Its answer is the pickled list of the resize calls, and not what the pipeline returns."""
    return code._replace(body=_with_hooks(code, hooks, f"_tracer.keeps_pixels = {keeps_pixels}") + _CALLS)


def with_other_results(code: Code, hooks: HookSources) -> Code:
    """`image` holds a pickle of the image's shape, its bytes, and the planes that its resizes are to give.

    Its answer is a pickle of its packed outputs and its calls.
    """
    return code._replace(body=_with_hooks(code, hooks, _REPLACING) + _BOTH)


def _with_hooks(code: Code, hooks: HookSources, preparing: str) -> str:
    call = indent(code.body.removesuffix(PACKING), "    ")
    return _TRACED.format(loading=indent(loading(tracing), "    "), hooks=hooks, preparing=preparing, call=call)


def on_file(code: Code, given: Input, targets: Sequence[str]) -> Code:
    """`image` holds a pickle of the file's path and of its picture's shape."""
    unpacking = f"import pickle\n(path, shape), targets = pickle.loads(image.tobytes()), {tuple(targets)}"
    return code._replace(body=f"{unpacking}\n{_ON_FILE[given]}{PACKING}")


def hub_lines(hub: Hub) -> str:
    return _HUB.format(**hub._asdict())


def hugging_face_setup(hub: Hub, backend: str | None) -> str:
    return hub_lines(hub) + _HUGGING_FACE.format(backend=backend)


def timm_setup(place: str) -> str:
    return TIMM_NAME.format(place=place) + _TIMM
