"""Writes the reference pages from the code: the command line, the adapters and the docstrings. It runs no library."""

import inspect
import re
import sys
from collections import Counter
from dataclasses import is_dataclass
from pathlib import Path

import click
from docstrings import of_members, of_module, signature

import resizecheck
from resizecheck import results
from resizecheck.adapters import registry
from resizecheck.adapters.interface import Adapter, Option, spell
from resizecheck.base.causes import CauseCode, Detail
from resizecheck.base.files import write_files
from resizecheck.cli.commands import app
from resizecheck.cli.help import EXAMPLES, JOBS
from resizecheck.pipelines.steps import STEPS
from resizecheck.reports.markdown import table
from resizecheck.reports.meanings import MORE_TERMS, TERMS, VERDICT_MEANINGS
from resizecheck.session.options import Options

_WRITTEN = "<!-- `nox -s reference` writes this page from the code. -->"
_MANY_COMMANDS = 5
_BEHAVIOUR = {
    "Cases": "cases.selection",
    "Cases of pipelines": "cases.photos",
    "Generated files": "cases.sample_files",
    "Cases from your code": "cases.from_code",
    "Layouts": "judge.layouts",
    "Image files": "cases.image_files",
    "Your own functions": "adapters.function",
    "Watching a program": "checkers.watched",
    "Limits and ignored stages": "checkers.gate",
    "The whole fix": "checkers.pipelines.whole_fix",
    "Programs": "runner.programs",
    "Resizers that misbehave": "runner.isolation",
    "The report folder": "reports.folder",
    "Side environments": "session.environments",
    "The pytest plugin": "pytest_plugin.hooks",
}
_METHODS = {
    "The rounding bound": "oracles.bounds",
    "Rounding is small": "oracles.small_rounding",
    "Ties": "oracles.matching",
    "Two resizers": "judge.pairs",
    "The cause of each value": "judge.attribution",
    "NaN and infinity": "oracles.nonfinite",
    "Gradients": "judge.gradients",
    "Known bugs": "ledger",
    "Fitting a function": "fit.search",
    "Measured kernels": "fit.measuring",
    "Measured grids": "fit.grid_measuring",
    "The outputs of a pipeline": "pipelines.outputs",
    "The stages of a pipeline": "pipelines.steps",
    "Finding the stages": "pipelines.finding.chains",
    "Reading files": "pipelines.finding.file_habits",
    "Reading frames": "pipelines.finding.yuv_decoding",
    "Targets": "pipelines.targets.placement",
    "Tracing": "pipelines.calls",
    "Exchanging resizes": "checkers.pipelines.exchanging",
}


def _sections(modules: dict[str, str]) -> list[str]:
    return [block for title, module in modules.items() for block in (f"## {title}", _text_of(module))]


def _text_of(module: str) -> str:
    """The list of stages goes on with the file of each kind of step."""
    files = dict.fromkeys(kind.__module__.removeprefix("resizecheck.") for kind in STEPS)
    steps = ("- " + of_module(each).replace("\n", "\n  ") for each in files if module == "pipelines.steps")
    return "\n".join([of_module(module), *steps])


def _options_of(name: str) -> list[tuple[str, str]]:
    command = app.commands[name]
    records = (
        each.get_help_record(click.Context(command)) for each in command.params if isinstance(each, click.Option)
    )
    return [(f"`{record[0]}`", record[1].replace("|", "\\|")) for record in records if record]


def _long_flag(text: str) -> str:
    return re.findall("--[a-z-]+", text)[0]


def _function_of(command: str) -> str:
    return "list_libraries" if command == "list" else command


def _commands() -> list[str]:
    uses = Counter(option for name in EXAMPLES for option in _options_of(name))
    shared = [option for option, count in uses.items() if count >= _MANY_COMMANDS]
    flags = [flag for flag, _ in shared]
    shared = [option for option in shared if flags.count(option[0]) == 1 or option in _options_of("sweep")]
    blocks = ["# Commands", inspect.cleandoc(app.help).partition("\n")[0], f"```text\n{_names()}\n```"]
    blocks.append("The texts below use the Python functions' words: `allow` is `--allow`, and `out` is `--out`.")
    for job, names in JOBS.items():
        blocks.append(f"## {job}")
        for name in names:
            command, options = app.commands[name], _options_of(name)
            usage = " ".join(command.collect_usage_pieces(click.Context(command)))
            text = inspect.getdoc(getattr(resizecheck, _function_of(name)))
            own = [option for option in options if option not in shared]
            others = ", ".join(f"`{_long_flag(option[0])}`" for option in options if option in shared)
            blocks += [f"### {name}", f"```sh\nresizecheck {name} {usage}\n{EXAMPLES[name]}\n```", text]
            blocks += [table(["Option", "Meaning"], own)] if own else []
            blocks += [f"It also takes these [shared options](#shared-options): {others}."] if others else []
    return [*blocks, "## Shared options", table(["Option", "Meaning"], shared), *_sections(_BEHAVIOUR)]


def _names() -> str:
    return inspect.cleandoc(app.help).partition("\b\n")[2]


def _python() -> list[str]:
    commands = {_function_of(name): name for name in EXAMPLES}
    keywords = ", ".join(f"`{name}`" for name in Options.__annotations__)
    blocks = [
        "# Python",
        "Each command is a function of `resizecheck`. Its `**options` are the "
        f"[shared options](commands.md#shared-options) as keywords, each a list or text: {keywords}. "
        "A name may also be a function. They return [`Results`](results.md), write files only if `out=` is given, "
        "and raise `UsageError` for bad input. The enums `Verdict` and "
        "[`CauseCode`](causes.md) equal their plain words.",
    ]
    functions = {name: each for name in resizecheck.__all__ if inspect.isfunction(each := getattr(resizecheck, name))}
    for name, function in sorted(functions.items()):
        text = inspect.getdoc(function)
        if name in commands:
            text = text.partition("\n\n")[0] + f" See [the command](commands.md#{commands[name]})."
        blocks += [f"## {name}", f"```python\n{name}{signature(function)}\n```", text]
    members = {name: getattr(results.Results, name) for name in ("exit_status", "to_frame", "to_json", "findings")}
    for name, member in members.items():
        called = "" if isinstance(member, property) else signature(member).replace("self, ", "").replace("self", "")
        blocks += [f"## Results.{name}{called}", inspect.getdoc(member)]
    return blocks


def _formats() -> list[str]:
    kinds = [each for each in vars(results).values() if is_dataclass(each)]
    first = [results.Results, results.Row, results.Finding]
    blocks = ["# Results and pins", "Later releases may add keys, and keep reading every earlier format."]
    for kind in dict.fromkeys([*first, *sorted(kinds, key=lambda each: each.__module__ != results.__name__)]):
        hints = {name: inspect.formatannotation(hint) for name, hint in inspect.get_annotations(kind).items()}
        types = {name: re.sub(r"(resizecheck[.\w]*|typing)\.", "", hint) for name, hint in hints.items()}
        rows = [[f"`{name}`", types[name].replace(" | ", " or "), text] for name, text in of_members(kind).items()]
        about = [] if kind.__doc__.startswith(f"{kind.__name__}(") else [inspect.getdoc(kind)]
        blocks += [f"## {kind.__name__}", *about, table(["Key", "Type", "Meaning"], rows)]
    return blocks + _sections({"The pins file": "pins"})


def _causes() -> list[str]:
    def meanings(words: type) -> str:
        rows = [[f"`{name.lower()}`", text] for name, text in of_members(words).items() if name != "LIST"]
        return table(["Code", "Meaning"], rows)

    return [
        "# Causes",
        "A finding's `cause` is a sentence for people. Programs read `cause_code`, which is one of these words and is "
        "never renamed. Where two conventions differ, the `facts` of its part are usually the value on each side.",
        meanings(CauseCode),
        "## Parts that name no cause",
        "These words occur only in `cause_parts`.",
        meanings(Detail),
    ]


def _option(name: str, option: Option) -> str:
    others = [spell(each) for each in option.choices if each != option.default and not isinstance(each, bool)]
    return f"`{name}={spell(option.default)}`" + (f" (or {', '.join(others)})" if others else "")


def _library(adapter: Adapter) -> list[str]:
    options = "; ".join(_option(name, option) for name, option in adapter.options.items())
    facts = {
        "Modes": ", ".join(f"`{mode}`" for mode in adapter.modes),
        "Options, with their defaults": options or "none",
        "Dtypes": ", ".join(adapter.dtypes),
        "Runs": "in the default sweep" if adapter.in_default_sweep else "only when it is named",
    }
    listed = "\n".join(f"- {name}: {text}" for name, text in facts.items())
    return [f"## {adapter.name}", of_module(f"adapters.{adapter.name}"), listed]


def _libraries() -> list[str]:
    about = (
        "Each name is also the pip extra that installs the library. A call's layout is converted, but its result is "
        "never clipped, cast or rounded. So TensorFlow's floats for uint8 input show as a convention. "
        "[What each takes](support.md) is measured."
    )
    return ["# Libraries", about, *(block for adapter in registry().values() for block in _library(adapter))]


def _glossary() -> list[str]:
    terms = [[f"**{term}**", meaning] for term, meaning in sorted((TERMS | MORE_TERMS).items())]
    verdicts = [[f"`{verdict}`", meaning] for verdict, meaning in VERDICT_MEANINGS.items()]
    return ["# Glossary", table(["Term", "Meaning"], terms), table(["Verdict", "Meaning"], verdicts)]


def pages() -> dict[str, str]:
    written = {
        "commands.md": _commands(),
        "python.md": _python(),
        "results.md": _formats(),
        "causes.md": _causes(),
        "libraries.md": _libraries(),
        "glossary.md": _glossary(),
        "methods.md": ["# Methods", *_sections(_METHODS)],
    }
    return {name: "\n\n".join([title, _WRITTEN, *blocks]) + "\n" for name, (title, *blocks) in written.items()}


if __name__ == "__main__":
    write_files({Path(sys.argv[1], name): text for name, text in pages().items()})
