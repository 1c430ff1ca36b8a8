"""`watch` sets its hooks through a `sitecustomize` on `PYTHONPATH`, which then runs your own. They are in every Python
process that the command starts, from 3.8 on, unless `-I`, `-E`, `-S` or a script that overwrites `PYTHONPATH` shuts
them out.

| Library | Hooked |
|---|---|
| Pillow | `Image.resize`, and so `thumbnail` and `ImageOps`; `reduce` |
| OpenCV | `resize`; `pyrDown` and `pyrUp` |
| PyTorch | `interpolate`, and so `Upsample` and torchvision's resizes |
| TensorFlow | `image.resize`, those of `compat.v1`, and `crop_and_resize` |
| scikit-image | `resize`, and so `rescale`; those that take local means or make pyramids |
| JAX, SciPy, Kornia, libvips | `image.resize`; `ndimage.zoom`; `resize`; `resize`, `thumbnail`, `reduce` and `shrink` |

A hooked call inside another counts as the outer one. Its line is the nearest in code that is not installed; for a
thread or a worker that runs none, the line that started it. A call that no name can say, such as Pillow's with `box=`,
is listed with the reason, and is neither checked nor pinned; `verify` and `upgrade` then warn of it. Warps and
`grid_sample` are no resizes here. If your own code imports a library without hooks, such as ONNX Runtime or DALI, the
report says so.

Code under `torch.compile`, `torch.jit`, `torch.fx`, `tf.function`, `tf.data` or `jax.jit` works as before. Its resizes
are seen at most while they are recorded, so they are listed apart, and their runs are not counted. One whose sizes were
unknown then is pinned on the quick cases alone.

Every call is counted, but of each line only the first 100 sizes are kept, and up to 60 more that are unlike those. Up
to 40 million pixels of them are checked, on generated images, and a share that rests on such a sample says "about". A
pin gets up to 24 sizes and 15 million pixels for each line, the newest run's first. More than 4 channels are checked
and pinned as 5, and an image in a batch that also lies otherwise in memory as the latter. No pixel of yours is read.

| Claim | It is made if |
|---|---|
| A bug, known or new | The call breaks its promise on a size that was seen |
| A misplaced flag | `cv2.resize` has a mode as `dst`, or as `fx` beside a size, and that gives other pixels |
| A mask is off its image | A nearest call and a blending one have the same sizes, and lie 0.3 pixels or more apart |
| Antialiasing | Two calls shrink as many channels to sizes within 20% of each other, and only one antialiases |

The other line of a pair may be one that another program has pinned. A line that draws from three or more filters is
taken for an augmentation. A replacement is the first call, of the line's own library, the program's others, Pillow or
OpenCV, that has no such fault and no bug on the line's sizes.

The program keeps its standard streams and its process group, and gets each signal once. If a signal ends it, the same
one ends `watch`, after the report. Claims do not change the exit status.
"""
