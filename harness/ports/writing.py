"""A plan as files."""

import re
from collections.abc import Sequence
from importlib.resources import files
from textwrap import wrap
from typing import Any

from resizecheck.base.relative_paths import relative_paths
from resizecheck.cases import Case
from resizecheck.ports.onnx_runtimes import RUNTIMES
from resizecheck.ports.plan import MOST_LENGTH, Language, Plan
from resizecheck.ports.step_templates import numbered, ported_steps, templates
from resizecheck.ports.translating import helpers_for, to_c, to_javascript
from resizecheck.ports.weights_source import weights_source
from resizecheck.reference.integer_model import LANES, SMALL_OUTPUT

Files = dict[str, str | bytes]

SUFFIXES = {Language.NUMPY: "py", Language.C: "c", Language.JAVASCRIPT: "mjs", Language.ONNX: "onnx"}


def port_files(plan: Plan, language: Language, sentences: Sequence[str], case: Case, channels: int | None) -> Files:
    """The code, with these sentences at its head. `case` and `channels` are for ONNX, where they are fixed."""
    suffix, sentences = SUFFIXES[language], list(map(relative_paths, sentences))
    if language is Language.ONNX:
        from resizecheck.ports.onnx_graph import graph_of

        return {f"{plan.stem}.onnx": graph_of(plan, case, channels, " ".join(sentences))}
    functions = [numbered(weights_source(each.model), plan, each) for each in plan.distinct_resizes]
    for at in ported_steps(plan):
        functions += [at.frame_function(), at.block("functions")]
        functions += [] if language is Language.NUMPY else [at.pixel_function()]
    scalars = "\n\n\n".join(filter(None, functions))
    translate = {Language.C: to_c, Language.JAVASCRIPT: to_javascript}.get(language, str)
    header = [line for each in sentences for line in wrap(_inert(each), 115)]
    code = _rendered(f"port.{suffix}", plan, scalars=translate(scalars), header=header)
    head, _, rest = code.rpartition("@HELPERS@\n")
    code = head + (helpers_for(rest, is_c=language is Language.C) + "\n" if head else "") + rest
    if language is Language.JAVASCRIPT:
        start = len(head)
        code = code[:start] + re.sub(r"(?<=[a-z])_([a-z])", lambda found: found[1].upper(), code[start:])
    more: Files = {f"{plan.stem}.h": _rendered("port.h", plan, header=header)} if language is Language.C else {}
    return {f"{plan.stem}.{suffix}": code, **more}


def runner_file(plan: Plan, language: Language, vector_count: int) -> Files:
    """The small program that holds the port to vectors.txt. It knows their count, so that a cut file fails."""
    suffix, is_onnx = SUFFIXES[language], language is Language.ONNX
    own = "py" if is_onnx else suffix
    values = {"file": f"{plan.stem}.{suffix}", "runtimes": RUNTIMES if is_onnx else (), "vector_count": vector_count}
    return {f"test_{plan.stem}.{own}": _rendered(f"test.{own}", plan, **values)}


def template(name: str) -> str:
    return files("resizecheck.ports").joinpath(f"templates/{name}").read_text("utf-8")


def _inert(text: str) -> str:
    """A name of the user's must not end its comment, continue it on the next line, or declare an encoding."""
    text = (
        "".join(letter if letter.isprintable() else " " for letter in text).encode("ascii", "backslashreplace").decode()
    )
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)|coding(?=[:=])", lambda found: f"{found[0]} ", text).replace("\\", "/")


def _rendered(name: str, plan: Plan, **values: Any) -> str:
    values |= {
        "most_length": MOST_LENGTH,
        "small_output": SMALL_OUTPUT,
        "lanes": LANES,
        "c_output": "uint8_t" if plan.output_dtype(Language.C) == "uint8" else "float",
        "steps": ported_steps(plan),
        "resizes": plan.distinct_resizes,
        "patches": plan.chain and plan.chain.patches,
    }
    return templates().get_template(f"{name}.jinja").render(plan=plan, chain=plan.chain, **values)
