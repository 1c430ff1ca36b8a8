"""`identify` for a model file: each of its resize nodes, with the library calls that equal it."""

from dataclasses import replace

from resizecheck.cases.selection import Selection
from resizecheck.checkers.resizers.matching import equal_calls
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.onnx_models import KnownLengths, Node
from resizecheck.resizers.onnx_nodes import OnnxNode
from resizecheck.results import Command, Identification, NodeRecord, Results
from resizecheck.session.options import Options, split_options, with_own_cases
from resizecheck.session.session import joined_results, start

_MOST_CASES_NAMED = 3


def identify_model(file: str, nodes: list[Node], options: Options) -> Results:
    resizers = {node: OnnxNode.of(file, node) for node in nodes if not node.obstacle}
    selection, running = split_options(options)
    parts: dict[object, Results] = {}
    records = []
    with start(list(resizers.values()), selection, replace(running, jobs=running.jobs or 1)) as session:
        subjects = {each.resizer.name: each for each in session.subjects}
        for node in nodes:
            record = NodeRecord(node.name, node.operator, node.inside, _sizes(node), "", "", node.obstacle, [])
            if node in resizers and (subject := subjects.get(resizers[node].name)):
                own = split_options(with_own_cases([subject.resizer], Options(channels=node.colours or 3) | options))[0]
                if (alike := (node.form, node.given, own)) not in parts:
                    alone = replace(session, subjects=(subject,), selection=own, cases=own.expand())
                    parts[alike] = equal_calls(alone, running)
                if parts[alike].results:
                    about, tried = subject.convention(InputFormat(own.dtypes[-1])).describe(), _tried(node, own)
                    name, matches = subject.resizer.name, parts[alike].matches
                    record = replace(record, convention=about, resizer=name, matches=matches, tried=tried)
                else:
                    record = replace(record, obstacle="ONNX Runtime gives no image for it")
            records.append(record)
        results = joined_results(Command.IDENTIFY, [session.results(Command.IDENTIFY), *parts.values()], selection, {})
    checked = sum(row.cases for row in results.results if not row.is_pair)
    wrong = sum(each.cases for row, each in results.findings() if not row.is_pair and each.is_new)
    found = Identification(not wrong and checked > 0, file, {}, checked, checked - wrong, {})
    return replace(
        results, nodes=records, identification=found, resizers=list({r.name: r for r in results.resizers}.values())
    )


def _sizes(node: Node) -> str:
    def spelled(lengths: KnownLengths) -> str:
        return "x".join(str(each or "?") for each in lengths)

    by = f", by {' x '.join(f'{each:g}' for each in node.scale)}" if node.scale else ""
    return f"{spelled(node.shape)} to {spelled(node.size)}{by}" if node.shape else ""


def _tried(node: Node, selection: Selection) -> str:
    assert node.form is not None
    cases, axes = selection.expand(), [str(axis) for axis in node.form.axes]
    sizes = ", ".join(map(str, cases)) if len(cases) <= _MOST_CASES_NAMED else f"{len(cases):,} sizes"
    place = f"{'axes' if len(axes) > 1 else 'axis'} {', '.join(axes)} of {node.form.tensor_rank}"
    return f"{' and '.join(selection.dtypes)} with the image in {place}, on {sizes}"
