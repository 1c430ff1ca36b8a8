"""What was found out about whole pipelines."""

from collections.abc import Iterator

from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import FAILURES, NO_IMAGE, Verdict, severity
from resizecheck.base.wording import bias_between, listing
from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Bullet,
    CodeBlock,
    Folded,
    Heading,
    InlineCode,
    Medium,
    Report,
    ShownIn,
    Strong,
    TableBlock,
    Text,
    file_heading,
)
from resizecheck.reports.fix import fix_line
from resizecheck.reports.images import how_to_ask_a_model, model_line, worst_images, worst_line
from resizecheck.reports.meanings import CAUSE_MEANINGS
from resizecheck.reports.steps import OF_FILES, TAKES_FILES, TARGETS, side_by_side
from resizecheck.reports.text import counted, error
from resizecheck.reports.upstream import whereabouts_in
from resizecheck.results import (
    PIN,
    CausePart,
    Command,
    Effect,
    Explanation,
    Finding,
    Impact,
    RecipeRecord,
    Remedy,
    Results,
    Row,
)

SIDES = ("first", "second")
_MOST_OUTPUTS = 12
_IN_OWN_UNITS = (CauseCode.OUTPUT_VALUES, CauseCode.LAST_BITS)
_NOTABLE_BIAS = 0.25  # levels
_RULES = (
    CauseCode.RESIZE_COUNT,
    CauseCode.SIZE_RULE,
    CauseCode.CROP_WINDOW,
    CauseCode.PAD_WINDOW,
    CauseCode.NORMALIZING,
)
_ALONE = "Errors are in input levels (0 to 255), and are those that each stage causes alone."


def describe(results: Results) -> Report:
    (row,) = results.results
    blocks: list[Block] = [*map(Bullet, sides(results)), worst_line(results)]
    blocks.append(ShownIn(Medium.FILE, _step_table(results)))
    for finding, code in with_code(shown_findings(row)):
        first, *rest = finding_lines(results, row, finding)
        blocks += [Heading(first), *map(Bullet, [*rest, *whereabouts_in(results, finding)]), CodeBlock(code)]
    blocks += [BlankLine(), *closing_lines(results)]
    if results.fix and results.fix.code:
        blocks.append(ShownIn(Medium.FILE, Heading("The whole fix"), CodeBlock(results.fix.code)))
    if asked := model_blocks(results):
        blocks += [file_heading("Does the model care?"), BlankLine(), *asked]
    blocks += [*_image_blocks(results), file_heading("What each one does"), BlankLine()]
    for recipe in results.recipes:
        blocks += [InlineCode(recipe.name), *map(Bullet, _recipe_lines(recipe)), _as_code(recipe)]
    script = next((each.script for each in row.findings if each.script), "")
    return Report(headline(results), [*blocks, Folded("A script that runs both", [CodeBlock(script)])])


def describe_identified(results: Results) -> Report:
    (recipe,), (row,), found = results.recipes, results.results, results.identification
    assert found is not None
    if recipe.unconfirmed:
        answer = f"{recipe.name} could not be identified in full."
        lines = [*(f"{stage}: {words}" for stage, words in recipe.stages.items()), unconfirmed_line(recipe)]
    else:
        answer = f"{recipe.name} is{'' if found.fits else ', but for the faults below'}: {recipe.summary}."
        lines = [f"This explains {found.explained:,} of {counted(found.checked, 'case')} that it was not fitted on."]
        faults = (each for each in row.findings if each.verdict in FAILURES and each.stage != TARGETS)
        lines += [_in_one_line(results, row, each) for each in faults]
        lines += _files(recipe)
    lines += [_in_one_line(results, row, each) for each in row.findings if each.stage == TARGETS]
    said = [*lines, *whereabouts_in(results, *row.findings), *_traced(recipe), *_other_outputs(recipe)]
    return Report(answer, [*map(Bullet, said), _as_code(recipe)])


def _in_one_line(results: Results, row: Row, finding: Finding) -> str:
    title, cause, *rest = finding_lines(results, row, finding)
    return ". ".join([f"{title}: {cause}", *rest]) + "."


def _as_code(recipe: RecipeRecord) -> Folded:
    return Folded("The same as code", [CodeBlock(recipe.code)])


def sides(results: Results) -> list[Text]:
    """Says which pipeline the other lines call the first, and which the second."""
    return [(f"The {word} is ", InlineCode(each.name)) for word, each in zip(SIDES, results.recipes, strict=True)]


def label_of(finding: Finding) -> str:
    return f"known {finding.verdict}" if finding.known else finding.verdict


def _step_table(results: Results) -> TableBlock:
    header = [(f"{word}: ", InlineCode(each.name)) for word, each in zip(SIDES, results.recipes, strict=True)]
    rows = [
        [stage, first, second, Strong(label_of(finding)) if finding else ""]
        for stage, first, second, finding in side_by_side(results)
    ]
    return TableBlock(["stage", *header, "differs by"], rows)


def with_code(findings: list[Finding]) -> list[tuple[Finding, str]]:
    """Each with the lines of its remedy. Lines that serve several come with the last of those."""
    codes = [each.remedy.code if each.remedy else "" for each in findings]
    return [(each, "" if codes[n] in codes[n + 1 :] else codes[n]) for n, each in enumerate(findings)]


def headline(results: Results) -> str:
    (row,) = results.results
    beyond = [each for each in row.findings if each.verdict not in (Verdict.ROUNDING, Verdict.UNSUPPORTED)]
    stages = list(
        dict.fromkeys(each.stage for each in beyond if each.stage == TARGETS or (each.stage and not each.is_new))
    )
    inputs = counted(row.cases - row.verdicts.get(Verdict.UNSUPPORTED, 0), _noun(results))
    if results.checked_nothing:
        return "Nothing was compared: both pipelines raise on every input."
    parts = [f"in {counted(len(stages), 'stage')}: {', '.join(stages)}"] if stages else []
    values = list(
        dict.fromkeys(str(each.output) for each in beyond if each.output and each.cause_code in _IN_OWN_UNITS)
    )
    parts += [f"in the values of the output{'s' if values[1:] else ''} {listing(values)}"] if values else []
    parts += (
        ["in a way that no stage explains"]
        if any(f.is_new and f.stage != TARGETS and f.output not in values for f in beyond)
        else []
    )
    text = f"The pipelines differ {'; and '.join(parts)}."
    if not parts:
        result = "differ only by rounding" if Verdict.ROUNDING in row.verdicts else "give the same"
        text = f"The pipelines {result} on {inputs}."
    if "allow" in results.settings:
        text += f" That is {'more than is' if results.drifted(row) else 'within what is'} allowed."
    return text


def amount(found: Finding | Explanation) -> str:
    """How large the difference is, as in `by up to 12 levels, 0.8 on average`."""
    if not found.largest_error:
        return ""
    if isinstance(found, Finding) and found.stage == TARGETS and found.cause_code != CauseCode.OUTPUT_VALUES:
        return f"by up to {error(found.largest_error)} pixels"
    is_in_levels = isinstance(found, Explanation) or found.cause_code not in _IN_OWN_UNITS
    largest = _levels(found.largest_error) if is_in_levels else error(found.largest_error)
    return f"by up to {largest}, {error(found.mean_error or 0)} on average"


def unconfirmed_line(recipe: RecipeRecord) -> str:
    return f"Not confirmed: {', '.join(recipe.unconfirmed)}, since {recipe.obstacle}."


def _noun(results: Results) -> str:
    return "image" if results.kind is Command.EXPLAIN else "case"


def _levels(size: float) -> str:
    return f"{error(size)} level{'' if error(size) == '1' else 's'}"


def _recipe_lines(recipe: RecipeRecord) -> Iterator[str]:
    if recipe.summary:
        yield recipe.summary
    if recipe.unconfirmed:
        yield unconfirmed_line(recipe)
    if recipe.departures:
        yield f"That does not hold on {_some(recipe.departures)}."
    yield from (*_files(recipe), *_traced(recipe), *_other_outputs(recipe))


def _files(recipe: RecipeRecord) -> list[str]:
    habits = [recipe.stages[stage] for stage in OF_FILES if stage in recipe.stages]
    return [f"Given files, it {'; '.join(habits)}."] if habits else []


def _traced(recipe: RecipeRecord) -> Iterator[str]:
    yield from recipe.remarks
    if recipe.sources:
        yield f"It resizes at {listing(recipe.sources)}."
    if recipe.measured:
        yield f"No known rule gives its {listing(recipe.measured)}, so that was measured on each input."


def _other_outputs(recipe: RecipeRecord) -> list[str]:
    lines = [f"The output {name}: {words}" for name, words in recipe.other_outputs.items()]
    more = [f"And {counted(len(lines) - _MOST_OUTPUTS, 'more output')}."] if lines[_MOST_OUTPUTS:] else []
    main = [f"That is the output {recipe.output}."] if lines and recipe.output else []
    return [*main, *lines[:_MOST_OUTPUTS], *more]


def shown_findings(row: Row) -> list[Finding]:
    """The row's findings, without rounding in a stage that has worse."""
    worse = {(each.output, each.stage) for each in row.findings if each.verdict != Verdict.ROUNDING}
    return [each for each in row.findings if each.verdict != Verdict.ROUNDING or (each.output, each.stage) not in worse]


def finding_lines(results: Results, row: Row, finding: Finding) -> list[str]:
    scope = ", ".join(filter(None, [f"{finding.cases:,} of {counted(row.cases, _noun(results))}", amount(finding)]))
    where = f" in the output {finding.output}" if finding.output and _needs_its_name(finding.output, results) else ""
    title = f"{finding.stage} ({label_of(finding)})" if finding.stage else label_of(finding)
    where += f", at {finding.source}" if finding.source else ""
    lines = [f"{title}{where}: {scope}", *_cause_lines(finding)]
    if bias := bias_of(row, finding):
        lines.append(f"{bias}.")
    if finding.cause_code in CAUSE_MEANINGS:
        lines.append(CAUSE_MEANINGS[finding.cause_code])
    if finding.example or finding.verdict in (*FAILURES, *NO_IMAGE):
        lines.append(f"On {finding.case}: {finding.example}" if finding.example else f"First on {finding.case}")
    if remedy := finding.remedy:
        which = "first" if remedy.replaces == row.subject != row.against else "second"
        lines.append(f"Change the {which} {'so that' if finding.stage in OF_FILES else 'to:'} {remedy.change}")
    return lines


def _needs_its_name(output: str, results: Results) -> bool:
    """The one picture of pipelines that return nothing else does not."""
    return any(each.other_outputs for each in results.recipes) or all(each.output != output for each in results.recipes)


def bias_of(row: Row, finding: Finding) -> str:
    """A sentence for rounding that leans to one side, and else nothing."""
    is_in_levels = finding.verdict == Verdict.ROUNDING and finding.cause_code not in _IN_OWN_UNITS
    is_notable = is_in_levels and abs(finding.mean_signed_error) >= _NOTABLE_BIAS and row.is_pair
    return (
        bias_between(row.subject, None if row.against == PIN else row.against, finding.mean_signed_error)
        if is_notable
        else ""
    )


def _cause_lines(finding: Finding) -> list[str]:
    """Two long rules are easier to compare on a line each."""
    match finding.cause_parts:
        case [CausePart(code=part_code, facts=[first, second])] if part_code in _RULES:
            return [f"first:  {first}", f"second: {second}"]
        case [CausePart(code=CauseCode.OTHER_STEP, facts=[_, first, second])]:
            return [f"first:  {first}", f"second: {second}"]
    return [finding.cause]


def closing_lines(results: Results) -> list[str]:
    inputs = [each.input for each in results.recipes]
    is_unread = "path" not in inputs and sum(each in TAKES_FILES for each in inputs) == 1
    unread = ["Decoding, EXIF orientation and alpha were not compared, since one side takes an array."] * is_unread
    return [*_on_remedies(results), *([fix_line(results.fix)] if results.fix else []), *unread]


def _on_remedies(results: Results) -> list[str]:
    (row,) = results.results
    if not row.largest_error and not row.size_mismatches:
        return []
    sizes = f" The outputs have other sizes on {counted(row.size_mismatches, 'input')}." if row.size_mismatches else ""
    worst = f", and {error(row.worst_mean_error)} on the worst case" if row.worst_mean_error and row.cases > 1 else ""
    lines = [f"{_ALONE} Together: up to {error(row.largest_error)}, {error(row.mean_error)} on average{worst}.{sizes}"]
    remedies: list[Remedy] = [each.remedy for each in row.findings if each.remedy and each.stage not in OF_FILES]
    of_files = [each for each in row.findings if each.stage in OF_FILES and each.verdict != Verdict.ROUNDING]
    if any(each.remedy for each in of_files):
        lines.append("The lines that read a file were run on generated files, and gave the other side's pixels.")
    unfixed = [f for f in row.findings if not f.remedy and f.verdict not in (Verdict.ROUNDING, Verdict.UNSUPPORTED)]
    lacking = "There is no change to one stage" if results.fix and results.fix.code else "There is no checked fix"
    if len({each.code for each in remedies}) > 1:
        whole = "" if results.fix else "; compare --out DIR writes them as one function"
        lines.append(f"Unless it says to add them, a change's lines take the place of that stage in your code{whole}.")
    if remedies:
        left = max(remedies, key=lambda each: (severity(each.verdict), each.largest_error))
        words: dict[str, str] = {Verdict.EXACT: "no difference", Verdict.ROUNDING: "only rounding"}
        what = words.get(left.verdict, f"more than rounding in {counted(left.values, 'value')}")
        size = f" (up to {_levels(left.largest_error)})" if left.largest_error else ""
        lines.append(f"A rebuild of the second with these changes was run against the first: {what} is left{size}.")
        if any(each.output and each not in of_files for each in unfixed):
            lines.append(f"That holds for the main picture alone. {lacking} for the other outputs.")
        elif unfixed:
            lines.append(f"{lacking} for the findings that show none.")
    elif unfixed and any(each.remedy for each in of_files):
        lines.append(f"{lacking} for the findings that show none.")
    elif unfixed:
        doubts = [
            f"{each.name} does something else on {_some(each.departures)}"
            for each in results.recipes
            if each.departures
        ]
        doubts += [f"not all stages of {each.name} are confirmed" for each in results.recipes if each.unconfirmed]
        doubts += [f"no known rule gives the {listing(e.measured)} of {e.name}" for e in results.recipes if e.measured]
        lines.append(f"{lacking}{f', since {listing(doubts)}' if doubts else ''}.")
    return lines


def _some(inputs: list[str]) -> str:
    return inputs[0] + (f" and {counted(len(inputs) - 1, 'more input')}" if inputs[1:] else "")


def _image_blocks(results: Results) -> list[Block]:
    notes: dict[str, list[str]] = {}
    for each in results.explanations:
        for note in each.conversions:
            notes.setdefault(note, []).append(each.image)
    lines = [
        f"{each.image}: {image_line(each)}" + (f" Picture: {each.picture}" if each.picture else "")
        for each in worst_images(results.explanations)
    ]
    title = "The worst images:" if lines else "Images:"
    lines += [
        f"Note on {names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''}: {note}."
        for note, names in notes.items()
    ]
    return [Heading(title), *map(Bullet, lines)] if lines else []


def image_line(found: Explanation) -> str:
    return f"{found.verdict} {amount(found)}".rstrip() + f".{model_line(found)}"


def model_blocks(results: Results) -> list[Block]:
    """Whether the model cares. `explain` without a model says how to ask."""
    if (impact := results.impact) is None:
        return how_to_ask_a_model(results) if results.kind is Command.EXPLAIN else []
    header, *figures = impact_table(impact)
    worst = f"The model minds most: {', '.join(impact.worst_images)}" if impact.worst_images else ""
    return [impact_line(impact), TableBlock(header, figures), worst]


def impact_line(impact: Impact) -> str:
    images = counted(impact.images, "image")
    if impact.top1_flips is None:
        return f"{impact.model} gives {impact.outputs} with a cosine of at least {impact.least_cosine:.5f} on {images}."
    what = "top-1 class" if impact.outputs == "logits" and not impact.by_output else "answer"
    return f"{impact.model} changes its {what} on {impact.top1_flips:,} of {images}."


def impact_table(impact: Impact) -> list[list[str]]:
    def line(title: str, effect: Effect) -> list[str]:
        cosine = f"{effect.least_cosine:.5f}" if impact.top1_flips is None else "-"
        first = cosine if effect.top1_flips is None else f"{effect.top1_flips:,}"
        return [title, f"{effect.images:,}", first, error(effect.largest_change), error(effect.mean_change)]

    measure = "least cosine" if impact.top1_flips is None else "top-1 flips"
    header = ["difference", "images", measure, f"largest change in {impact.outputs}", "mean change"]
    parts = {f"all, in {output}": each for output, each in impact.by_output.items()}
    parts |= {f"{stage} alone": each for stage, each in impact.stages.items()}
    return [header, line("all", impact), *(line(title, each) for title, each in parts.items())]
