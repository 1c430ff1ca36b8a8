"""The lines that load a model and run it. `image` is one input, as channels x height x width in float32.

`out` holds the bytes of an .npz file, with each of the model's outputs under `ROLE:NAME`.
"""

from enum import auto

from resizecheck.adapters.interface import Code
from resizecheck.adapters.pipelines import TIMM_NAME, Hub, hub_lines
from resizecheck.base.words import Word


class Role(Word):
    """What a model says that an output is."""

    LOGITS = auto()
    """The classes are on the last axis, as they are for `SCORES`."""
    SCORES = auto()
    """Logits or probabilities."""
    INDEPENDENT_LOGITS = auto()
    """Each value is a yes or a no of its own."""
    EMBEDDING, VALUES, UNKNOWN = auto(), auto(), auto()


_HUGGING_FACE = """
import torch
refuse_custom_code(transformers.PretrainedConfig.get_config_dict, 'AutoConfig', 'AutoModel')
config = transformers.AutoConfig.from_pretrained(place, **hub)
kinds = ' '.join(config.architectures or ())
tasks = ('ImageClassification', 'SemanticSegmentation', 'ObjectDetection', 'DepthEstimation')
task = next((each for each in tasks if 'For' + each in kinds), '')
if config.model_type == 'timm_wrapper' and not kinds:  # timm's own files say only how many classes there are
    classes = transformers.PretrainedConfig.get_config_dict(place, revision=hub['revision'])[0].get('num_classes')
    task = tasks[0] if classes else ''
if config.model_type == 'vision-encoder-decoder':
    model = transformers.VisionEncoderDecoderModel.from_pretrained(place, **hub).encoder
else:
    model = getattr(transformers, 'AutoModelFor' + task if task else 'AutoModel').from_pretrained(place, **hub)
model = (model if task else getattr(model, 'vision_model', model)).eval()
roles = {'regression': 'values', 'multi_label_classification': 'independent_logits'}
role = roles.get(getattr(config, 'problem_type', None), 'logits')

def forward(batch):
    torch.manual_seed(0)  # some hide patches at random
    with torch.no_grad():
        answer = model(pixel_values=torch.from_numpy(batch).to(next(model.parameters()).dtype))
    if not task:
        states = answer.last_hidden_state.float()
        return {'embedding:embedding': (states.mean(1) if states.ndim == 3 else states.mean((2, 3))).numpy()}
    found = {'values:' + name: answer[name] for name in ('pred_boxes', 'predicted_depth') if name in answer}
    if 'logits' in answer:
        logits = answer['logits']
        found = {role + ':logits': logits.movedim(1, -1) if logits.ndim == 4 else logits, **found}
    return {name: each.float().numpy() for name, each in found.items()}"""

_TIMM = """
import torch
model = timm.create_model(name, pretrained=True).eval()

def forward(batch):
    with torch.no_grad():
        output = model(torch.from_numpy(batch)).numpy()
    return {'logits:logits' if model.num_classes else 'embedding:embedding': output}"""

_ONNX = """\
import os, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
model = onnxruntime.InferenceSession(os.path.expanduser({place!r}), options, providers=['CPUExecutionProvider'])
if len(model.get_inputs()) != 1:
    raise ValueError('it has %d inputs, and has to take just the image' % len(model.get_inputs()))
(given,), names = model.get_inputs(), [each.name for each in model.get_outputs()]
dtype = {{'float': 'float32', 'double': 'float64'}}.get(given.type[7:-1], given.type[7:-1])
lengths = given.shape or [None] * 4
is_channels_last = lengths[-1] in (1, 3) and lengths[-3] not in (1, 3)
copies = lengths[0] if len(lengths) == 4 and isinstance(lengths[0], int) and lengths[0] > 1 else 1
roles = {{'logit': 'logits'}}
roles.update(dict.fromkeys(['prob', 'score', 'softmax', 'sigmoid'], 'scores'))
roles.update(dict.fromkeys(['embed', 'feature', 'hidden', 'pool'], 'embedding'))
roles.update(dict.fromkeys(['box', 'point', 'depth'], 'values'))

def forward(batch):
    batch = batch.transpose(0, 2, 3, 1) if is_channels_last else batch
    batch = batch.repeat(copies, 0) if len(lengths) == 4 else batch[0]
    typed = np.ascontiguousarray(batch, dtype)
    if typed.dtype.kind != 'f' and not np.array_equal(typed, batch):
        raise TypeError('it takes %s, which cannot hold these values' % dtype)
    found = {{}}
    for name, output in zip(names, model.run(names, {{given.name: typed}})):
        if isinstance(output, list):  # a sequence of tensors, or of mappings from classes to scores
            output = [list(each.values()) if isinstance(each, dict) else each for each in output]
        output, role = np.asarray(output), next((roles[word] for word in roles if word in name.lower()), 'unknown')
        output = output[:1] if copies > 1 and output.shape[:1] == (copies,) else output
        if role in ('logits', 'scores') and output.ndim == 4 and not is_channels_last:
            output = np.moveaxis(output, 1, -1)
        found[role + ':' + name] = output.astype(str) if output.dtype == object else output
    return found"""

_BODY = """\
import io
file = io.BytesIO()
np.savez(file, **forward(image[None].copy()))
out = np.frombuffer(file.getvalue(), np.uint8)"""


def hugging_face_model(hub: Hub) -> Code:
    return Code(hub_lines(hub) + _HUGGING_FACE, _BODY)


def timm_model(place: str) -> Code:
    return Code(TIMM_NAME.format(place=place) + _TIMM, _BODY)


def onnx_model(file: str) -> Code:
    return Code(_ONNX.format(place=file), _BODY)
