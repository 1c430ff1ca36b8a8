"""The lines that load a model and run it. `image` is one input, as channels x height x width in float32.

`out` has one row: the logits or the embedding, and last 1 for logits or 0 for an embedding.
"""

from pathlib import Path

from resizecheck.adapters.interface import Code
from resizecheck.adapters.pipelines import TIMM_NAME
from resizecheck.base.errors import UsageError, fold

_HUGGING_FACE = """\
import os, torch, transformers
place = os.path.expanduser({place!r})
kinds = transformers.AutoConfig.from_pretrained(place).architectures or ()
classifies = any('ForImageClassification' in kind for kind in kinds)
model = (transformers.AutoModelForImageClassification if classifies else transformers.AutoModel).from_pretrained(place)
model = getattr(model, 'vision_model', model).eval()

def forward(batch):
    with torch.no_grad():
        answer = model(pixel_values=torch.from_numpy(batch).to(next(model.parameters()).dtype))
    if classifies:
        return answer.logits.float().numpy()
    states = answer.last_hidden_state.float()
    return (states.mean(1) if states.ndim == 3 else states.mean((2, 3))).numpy()"""

_TIMM = """
import torch
model = timm.create_model(name, pretrained=True).eval()
classifies = model.num_classes > 1

def forward(batch):
    with torch.no_grad():
        return model(torch.from_numpy(batch)).numpy()"""

_ONNX = """\
import os, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
model = onnxruntime.InferenceSession(os.path.expanduser({place!r}), options, providers=['CPUExecutionProvider'])
if len(model.get_inputs()) != 1:
    raise ValueError('it has %d inputs, and has to take just the image' % len(model.get_inputs()))
given, first = model.get_inputs()[0], model.get_outputs()[0]
dtype = {{'float': 'float32', 'double': 'float64'}}.get(given.type[7:-1], given.type[7:-1])
is_vector = sum(length != 1 for length in first.shape[1:]) <= 1
classifies = is_vector and not any(word in first.name.lower() for word in ('embed', 'feature', 'hidden', 'pool'))

def forward(batch):
    if given.shape[-1] in (1, 3) and given.shape[-3] not in (1, 3):
        batch = batch.transpose(0, 2, 3, 1)
    batch = batch if len(given.shape) == 4 else batch[0]
    return model.run([first.name], {{given.name: np.ascontiguousarray(batch, dtype)}})[0]"""

_BODY = "out = np.append(np.asarray(forward(image[None].copy()), np.float64), float(classifies))"


def model_code(name: str) -> Code:
    scheme, _, place = name.strip().partition(":")
    if fold(scheme) in ("hf", "timm") and (place := place.partition(",")[0].strip()):
        return Code(
            _HUGGING_FACE.format(place=place) if fold(scheme) == "hf" else TIMM_NAME.format(place=place) + _TIMM, _BODY
        )
    file = place if fold(scheme) == "onnx" else name
    if not file.lower().endswith(".onnx"):
        raise UsageError(f"cannot use {name!r} as a model. Write hf:REPO, timm:MODEL or the path of an .onnx file.")
    if not Path(file).expanduser().is_file():
        raise UsageError(f"there is no file {file!r}. Give the model's path from the current folder.")
    return Code(_ONNX.format(place=file), _BODY)
