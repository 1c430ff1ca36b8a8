"""A plan as files."""

import re
from collections.abc import Sequence
from importlib.resources import files
from textwrap import wrap
from typing import Any

from resizecheck.base.relative_paths import relative_paths
from resizecheck.cases import Case
from resizecheck.ports.onnx_runtimes import runtimes_for
from resizecheck.ports.plan import Language, Plan
from resizecheck.ports.step_templates import numbered, ported_steps, templates
from resizecheck.ports.translating import helpers_for, only_used, to_c, to_javascript
from resizecheck.ports.weights_source import weights_source

Files = dict[str, str | bytes]

SUFFIXES = {Language.NUMPY: "py", Language.C: "c", Language.JAVASCRIPT: "mjs", Language.ONNX: "onnx"}


def port_files(
    plan: Plan, language: Language, sentences: Sequence[str], case: Case | None, channels: int | None
) -> Files:
    """The code, with these sentences at its head. `case` and `channels` are what an ONNX model is fixed to."""
    suffix, sentences = SUFFIXES[language], list(map(relative_paths, sentences))
    if language is Language.ONNX:
        from resizecheck.ports.onnx_graph import graph_of

        return {f"{plan.stem}.onnx": graph_of(plan, case, channels, " ".join(sentences))}
    header = [line for each in sentences for line in wrap(_inert(each), 115)]
    if language is Language.NUMPY:
        return {f"{plan.stem}.py": _rendered("port.py", plan, scalars=_scalars(plan), header=header)}
    code = {f"{plan.stem}.{suffix}": _planned_port(plan, language, header)}
    if language is Language.C:
        return {**code, f"{plan.stem}.h": _rendered("port.h", plan, header=header)}
    types = _rendered("port.d.ts", plan, header=header)  # TypeScript finds that of an .mjs file by the second name
    return {**code, f"{plan.stem}.d.ts": types, f"{plan.stem}.d.mts": types}


def _scalars(plan: Plan) -> str:
    """The functions that work out sizes and weights, in plain Python."""
    functions = [numbered(weights_source(each.model), plan, each) for each in plan.distinct_resizes]
    functions += [text for at in ported_steps(plan) for text in (at.frame_function(), at.block("functions"))]
    return "\n\n\n".join(filter(None, functions))


def _planned_port(plan: Plan, language: Language, header: list[str]) -> str:
    """C or JavaScript: what the two share is translated, and put before the entry points."""
    is_c = language is Language.C
    head, _, rest = _rendered(f"port.{SUFFIXES[language]}", plan, header=header).rpartition("@SHARED@\n")
    entry_points = rest if is_c else re.sub(r"(?<=[a-z])[A-Z]", lambda found: f"_{found[0].lower()}", rest)
    shared = only_used(f"{_scalars(plan)}\n{_rendered('planned', plan, is_c=is_c)}", entry_points)
    code = f"{to_c(shared) if is_c else to_javascript(shared)}\n{rest}"
    code = f"{helpers_for(code, is_c=is_c)}\n\n{code}".lstrip()
    return head + (code if is_c else re.sub(r"(?<=[a-z0-9])_([a-z])", lambda found: found[1].upper(), code))


def runner_file(plan: Plan, language: Language, case: Case | None, vector_count: int) -> Files:
    """The small program that holds the port to vectors.txt. It knows their count, so that a cut file fails."""
    suffix, is_onnx = SUFFIXES[language], language is Language.ONNX
    own = "py" if is_onnx else suffix
    runtimes = runtimes_for(case) if is_onnx else []
    values = {"file": f"{plan.stem}.{suffix}", "runtimes": runtimes, "vector_count": vector_count}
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
        "c_output": "uint8_t" if plan.output_dtype(Language.C) == "uint8" else "float",
        "steps": ported_steps(plan),
        "resizes": plan.distinct_resizes,
        "patches": plan.chain and plan.chain.patches,
    }
    return templates().get_template(f"{name}.jinja").render(plan=plan, chain=plan.chain, **values)
