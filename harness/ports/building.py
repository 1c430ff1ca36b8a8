"""Builds a port, and gives the lines that load it as `function(image, size)`, so that it is called like any resizer."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from resizecheck.base.errors import UsageError
from resizecheck.cases import Case
from resizecheck.ports.onnx_runtimes import installed_runtimes
from resizecheck.ports.plan import Language, Plan

_NUMPY = """\
import runpy
function = runpy.run_path({file!r})[{stem!r}]"""

_C = """\
import ctypes
library = ctypes.CDLL({file!r})
address = lambda array: ctypes.c_void_p(array.ctypes.data)

def function(image, size=None):
    if size:
        out = np.empty((*size, image.shape[2]), np.uint8)
        failed = library.resize_u8(address(image), *image.shape, address(out), *size)
    elif rank := {rank}:
        shape = np.zeros(rank, np.intc)
        failed = library.preprocess_shape(*image.shape[:2], address(shape))
        out = np.empty(0 if failed else shape, {dtype!r})
        failed = failed or library.preprocess(address(image), *image.shape, address(out))
    else:
        size = ctypes.c_int(), ctypes.c_int()
        failed = library.preprocess_size(*image.shape[:2], *map(ctypes.byref, size))
        out = np.empty(size[0].value * size[1].value * {channels}, {dtype!r})
        failed = failed or library.preprocess(address(image), *image.shape, address(out))
    if failed:
        raise ValueError('it returns %d' % failed)
    return out"""

_DRIVER = """\
import { readSync, writeSync } from "node:fs";
const port = await import(process.argv[1]);
function read(count) {
  const bytes = new Uint8Array(count);
  for (let done = 0, more; done < count; done += more) {
    if (!(more = readSync(0, bytes, done, count - done))) process.exit();
  }
  return bytes;
}
function write(array) {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  for (let done = 0; done < bytes.length; ) done += writeSync(1, bytes, done);
}
for (;;) {
  const [h, w, channels, outH, outW] = new Int32Array(read(20).buffer);
  const src = read(h * w * channels);
  let out, sign = 1;
  try {
    out = (port.resize ?? port.preprocess)(src, h, w, channels, outH, outW);
  } catch (error) {
    [out, sign] = [new TextEncoder().encode(String(error)), -1];
  }
  write(Int32Array.of(sign * out.byteLength));
  write(out);
}"""

_JAVASCRIPT = """\
import subprocess
node = subprocess.Popen({command!r}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

def function(image, size=None):
    node.stdin.write(np.int32([*image.shape, *(size or (0, 0))]).tobytes() + image.tobytes())
    node.stdin.flush()
    length = np.frombuffer(node.stdout.read(4), np.int32)[0]
    if length < 0:
        raise ValueError(node.stdout.read(-length).decode())
    out = np.frombuffer(node.stdout.read(length), {dtype!r})
    return out.reshape(*size, -1) if size else out"""


def missing_tool(language: Language, case: Case | None) -> str | None:
    """What has to be installed before a port in this language can be run."""
    if language is Language.C:
        return None if shutil.which(_compiler()[0]) else f"a C compiler ({_compiler()[0]}, or the one that $CC names)"
    if language is Language.JAVASCRIPT:
        return None if shutil.which("node") else "Node.js (node)"
    if language is Language.ONNX and not installed_runtimes(case):
        either = "ONNX Runtime or OpenVINO (pip install onnxruntime openvino)"
        return either if case else "ONNX Runtime (pip install onnxruntime), as a model for any size computes in float64"
    return None


def how_to_test(language: Language, stem: str) -> str:
    if language is Language.C:
        return f"cc test_{stem}.c {stem}.c -lm -o test && ./test < vectors.txt"
    return f"node test_{stem}.mjs" if language is Language.JAVASCRIPT else f"python test_{stem}.py"


def built(plan: Plan, language: Language, file: Path, case: Case | None) -> dict[str, str]:
    """The lines, by the runtime that they load it in. Only an ONNX model has several, and names them."""
    if language is Language.ONNX:
        return {each.release: f"file = {str(file)!r}\n{each.lines}" for each in installed_runtimes(case)}
    return {"": _built_source(plan, language, file)}


def _built_source(plan: Plan, language: Language, file: Path) -> str:
    """A pipeline's output may come flat."""
    dtype, channels = plan.output_dtype(language), plan.chain and plan.chain.layout.channels
    if language is Language.JAVASCRIPT:
        return _JAVASCRIPT.format(command=["node", "--input-type=module", "-e", _DRIVER, file.as_uri()], dtype=dtype)
    if language is Language.NUMPY:
        return _NUMPY.format(file=str(file), stem=plan.stem)
    library = file.with_suffix(".so")
    command = [*_compiler(), "-std=c99", "-O2", "-shared", "-fPIC", str(file), "-o", str(library), "-lm"]
    if (ran := subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)).returncode:
        problem = next((line for line in ran.stderr.splitlines() if "error" in line), ran.stderr[-200:])
        raise BuildError(f"{command[0]} could not build it ({problem.replace(str(file.parent) + os.sep, '')})")
    rank = plan.chain and len(plan.chain.layout.lengths)
    return _C.format(file=str(library), channels=channels, rank=rank, dtype=dtype)


class BuildError(UsageError):
    """The compiler is there, and fails."""


def _compiler() -> list[str]:
    return shlex.split(os.environ.get("CC", "")) or ["cc"]
