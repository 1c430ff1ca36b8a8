"""What `match` and `identify` found."""

from resizecheck.base.verdicts import Verdict
from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Bullet,
    CodeBlock,
    Report,
)
from resizecheck.reports.summary import scope
from resizecheck.reports.text import counted, error
from resizecheck.results import Equivalent, NodeRecord, Results

_RESIDUALS: dict[str, str] = {
    Verdict.EXACT: "bit-exact",
    Verdict.ROUNDING: "within rounding",
    Verdict.TIE: "the same but for ties",
}
_RARE = 0.1


def is_close(found: Equivalent, dtype: str) -> bool:
    return found.worst[dtype] in _RESIDUALS


def differs_rarely(found: Equivalent, *dtypes: str) -> bool:
    """Whether it differs in under a tenth of the cases of each of these dtypes. Without any, all count."""
    cases = sum(found.verdicts.values()) / len(found.differing)
    return all(found.differing[dtype] < _RARE * cases for dtype in dtypes or found.differing)


def residual(found: Equivalent) -> str:
    """What is left, as in `uint8 bit-exact; float32 within rounding (by 1.2e-07 at most)`."""
    parts = []
    for dtype, verdict in found.worst.items():
        verb = "fails or differs" if verdict == Verdict.ERROR else "differs"
        state = _RESIDUALS.get(verdict) or f"{verb} in {counted(found.differing[dtype], 'case')}"
        largest = found.largest_error[dtype]
        at_most = f" (by {error(largest)} at most)" if largest > 0 and verdict != Verdict.TIE else ""
        parts.append(f"{dtype} {state if dtype in found.code else 'unsupported'}{at_most}")
    return "; ".join(parts)


def _answer(results: Results) -> str:
    subject, library = results.resizers[0].name, results.settings["library"]
    if not (results.matches and results.matches[0].verdicts):
        return f"{library} has no call that can be compared with {subject} on these cases."
    best = results.matches[0]
    if best.equivalent:
        return f"{best.name} reproduces {subject}: {residual(best)}."
    closest = f"the closest is {best.name}, which differs by {best.causes[0]}"
    return f"{subject} has no equivalent in {library}; {closest}. Measured: {residual(best)}."


def _programs(found: Equivalent) -> list[str]:
    """The call's code for each dtype, or just once if that differs in nothing but the dtype's name."""
    dtypes = list(found.code)
    shapes = {text.replace(f", {dtype}. ", ", {}. ") for dtype, text in found.code.items()}
    if len(shapes) > 1:
        return list(found.code.values())
    return [text.replace(f", {dtypes[0]}. ", f", {' or '.join(dtypes)}. ") for text in list(found.code.values())[:1]]


def _answering_code(best: Equivalent) -> list[str]:
    """There is none for a call that is merely the closest, since it would be taken for the answer."""
    programs = _programs(best) if best.equivalent or differs_rarely(best) else []
    if len(programs) < 2:
        return programs
    by_dtype = (f"# For {dtype}:\n{text}" for dtype, text in best.code.items())
    return ["# The code depends on the dtype, so take one of these.", *by_dtype]


def describe_match(results: Results) -> Report:
    programs = (text for best in results.matches[:1] for text in _answering_code(best))
    others = [
        f"{'Also' if each.equivalent else 'Not'} equivalent: {each.name}: {residual(each)}"
        + (f"; {each.causes[0]}." if each.causes else ".")
        for each in results.matches[1:]
    ]
    code: list[Block] = [block for text in programs for block in (BlankLine(), CodeBlock(text))]
    is_by_error = others and results.matches[0].verdicts and not differs_rarely(results.matches[0])
    order = ["The closest is the one with the least mean error."] if is_by_error else []
    return Report(_answer(results), [*code, BlankLine(), *others, *order, f"Measured on {scope(results)}"])


def describe_identified(results: Results) -> Report:
    found = results.identification
    assert found is not None
    if results.nodes:
        bullets = [bullet for node in results.nodes for bullet in _node_bullets(node)]
        return Report(f"{found.summary} resizes in {counted(len(results.nodes), 'node')}.", bullets)
    left_out = [f"Left out: {dtype}, on which it gave no image ({why})." for dtype, why in found.left_out.items()]
    left_out += [
        f"It gave no image on {counted(finding.cases, f'{row.dtype} case')} ({finding.cause})."
        for row in results.results
        if not row.is_pair and row.dtype not in found.left_out
        for finding in row.findings
        if finding.verdict == Verdict.ERROR
    ]
    name = results.resizers[0].name
    if not found.fits:
        answer = f"{name} follows no convention: {found.summary}. No library call is claimed to match."
        return Report(answer, list(map(Bullet, left_out)))
    lines = [f"{part}: {text}" for part, text in found.parts.items()]
    lines.append(f"This explains {found.explained:,} of {counted(found.checked, 'case')} that it was not fitted on.")
    if found.explained < found.checked:
        lines[-1] += " resizecheck sweep shows the others, which are errors, or bugs under this convention."
    same = [f"Equivalent: {each.name}: {residual(each)}." for each in results.matches if each.equivalent]
    lines += same or ["No installed library call is equivalent."]
    close = [each for each in results.matches if not each.equivalent and each.causes]
    lines += [f"Close: {each.name}: {residual(each)}; {each.causes[0]}." for each in close]
    return Report(f"{name} is: {found.summary}.", list(map(Bullet, lines + left_out)))


def _node_bullets(node: NodeRecord) -> list[Bullet]:
    title = (
        f"{node.name} ({', '.join(filter(None, [node.operator, node.sizes, node.inside and f'inside {node.inside}']))})"
    )
    if not node.resizer:
        return [Bullet(f"{title}: not checked, since {node.obstacle or 'ONNX Runtime could not run'}.")]
    equivalent = [each for each in node.matches if each.equivalent]
    same, tied = (
        ", ".join(e.name for e in equivalent if (Verdict.TIE in e.verdicts) is ties) for ties in (False, True)
    )
    lines = [
        node.tried and f"Run as {node.tried}.",
        f"Equal on its sizes, to rounding: {same or 'no installed library call'}.",
        tied and f"Takes the other pixel at ties: {tied}.",
    ]
    return [Bullet(f"{title}: {node.convention}."), *(Bullet(line, 2) for line in lines if line)]
