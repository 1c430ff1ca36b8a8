"""`check_adapter`, for the tests of a package that adds a library."""

import ast
from collections.abc import Iterator
from inspect import getmodule

from typing_extensions import Unpack

from resizecheck.adapters import Adapter
from resizecheck.adapters.function import pickled
from resizecheck.adapters.plugins import check_declaration
from resizecheck.base.errors import UsageError
from resizecheck.commands.sweep import sweep
from resizecheck.oracles.input_image import InputFormat
from resizecheck.reports import summary
from resizecheck.reports.listed import new_bugs
from resizecheck.resizers.library_call import LibraryCall, adapter_named, every_mode
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.results import PROMISE, Results
from resizecheck.session.options import Options

_CASES = ("47x98:34x26", "26x13:47x98", "120x160:56x56", "10x12@0.5", "9x7@1.8")


def check_adapter(adapter: Adapter | str, **options: Unpack[Options]) -> Results:
    """Raise AssertionError unless the adapter is well formed and the real library keeps its every promise.

    `adapter` is the object, which need not be installed, or the name of one that is. Every mode and variant runs on the
    dtypes, ranks and layouts that it declares, with scale factors and gradients if it has them. The options are those
    of `sweep`, and replace these choices.

    It also fails for a mode or dtype that gave no image, and for code that Python 3.8 cannot read, since the code has
    to run beside old releases.
    """
    __tracebackhide__ = True
    try:
        adapter = adapter_named(adapter) if isinstance(adapter, str) else adapter
        check_declaration(adapter)
        library = LibraryCall(adapter.name, "", unregistered=pickled(adapter, getmodule(adapter.code)))
        resizers = library.in_modes(every_mode(adapter))
        layouts = [layout for layout in adapter.layouts if layout not in ("threads", "empty_batch")]
        declared = Options(dtypes=adapter.dtypes, layouts=["usual", *layouts])
        if not any(options.get(name) for name in ("sizes", "cases", "quick")):
            declared |= Options(sizes="1-3,7", cases=_CASES, ranks=adapter.ranks)
        results = sweep(resizers, gradients=adapter.gradients, **declared | options)
    except UsageError as error:
        raise AssertionError(f"The adapter cannot be checked: {error}") from None
    new = [summary.new_line(bug) for bug in new_bugs(results)]
    found = [*summary.caveat_lines(results), *new] if results.exit_status else []
    problems = found or [*_unchecked(results), *_too_new(resizers, results)]
    if problems or results.exit_status:
        heading = f"The adapter {adapter.name} fails its check. Sizes are height x width."
        raise AssertionError("\n".join([heading, *(problems or [summary.headline(results)])]))
    return results


def _unchecked(results: Results) -> Iterator[str]:
    answered = [row for row in results.results if row.against == PROMISE and row.gave_an_image]
    for name in {each.name for each in results.resizers} - {row.subject for row in answered}:
        yield f"{name} gave no image on any case, so its promise was not checked."
    for dtype in set(results.settings["dtypes"]) - {row.dtype for row in answered}:
        yield f"No mode gave an image on {dtype}. Leave it out of the dtypes."


def _too_new(resizers: list[Resizer], results: Results) -> Iterator[str]:
    """The code also has to run beside a library's old releases."""
    for resizer in resizers:
        subject = Subject.of(resizer, results.environment["libraries"][resizer.library_name])
        if not subject.lacks():
            try:
                for source in (resizer.adapter.prepare, *subject.code(InputFormat(resizer.adapter.dtypes[0]))[:3]):
                    ast.parse(source, feature_version=(3, 8))
            except SyntaxError as error:
                yield f"The code of {resizer.name} is not Python 3.8: {error.msg}."
