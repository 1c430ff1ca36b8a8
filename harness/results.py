"""What a run found. Every report is rendered from this alone, and docs/results.md is written from its docstrings.

It holds only built-in types, so that any serialiser takes it: verdicts and codes are the plain words of their enums.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from enum import auto
from typing import TYPE_CHECKING, Any

from resizecheck.base import tables
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.errors import UsageError
from resizecheck.base.relative_paths import with_relative_paths
from resizecheck.base.result_parts import Residual, Unavailable
from resizecheck.base.verdicts import FAILURES, NO_IMAGE, Verdict, worst
from resizecheck.base.words import Word

if TYPE_CHECKING:
    import pandas

FORMAT = 1
PROMISE = "promise"
PIN = "pin"
ADJOINT = "adjoint"


class Outcome(Word):
    """What a resizer does with one kind of input, from good to bad."""

    YES, NO_SUCH_CALL, EMPTY_RESULT = "yes", "no such call", "empty result"
    REFUSED, WRONG_RESULT, CRASH = "refused", "wrong result", "crash"


OUTCOMES = tuple(Outcome)


class Command(Word):
    """The tag of `Results`. It says which of the optional fields and settings are filled."""

    SWEEP, COMPARE, SUPPORT, BENCH = auto(), auto(), auto(), auto()
    EXPLAIN, IDENTIFY, MATCH, PORT = auto(), auto(), auto(), auto()
    PIN, VERIFY, UPGRADE, BISECT = auto(), auto(), auto(), auto()
    WATCH = auto()


@dataclass(frozen=True)
class CausePart:
    """One clause of a cause, as data."""

    code: str
    facts: list[str]
    side: str
    """The resizer that it concerns, if that is just one of a pair."""

    @classmethod
    def all_of(cls, *causes: Cause) -> list["CausePart"]:
        return [cls(part.code.value, list(part.facts), part.side) for cause in causes for part in cause.flattened()]


@dataclass(frozen=True)
class Remedy:
    """A change to one side, and the difference that is left with it."""

    replaces: str
    name: str
    change: str
    verdict: str
    values: int
    """Those that still differ for another cause than rounding, however little. For a pipeline: those that differ by
    more than rounding can."""
    largest_error: float
    code: str = ""
    """For a stage of a pipeline: the lines that do it as the other side does."""
    over_one_level: int | None = None
    """For resizers on integers: the values that still differ by more than 1, whatever the cause."""


@dataclass(frozen=True)
class Finding:
    """All cases of a row that have one verdict for one cause, with the smallest of them."""

    verdict: str
    cause: str
    """For people to read. Its wording can change."""
    known: bool
    """The ledger explains it, by the keys in `known_bugs`."""
    case: str
    """The smallest, as `--case` takes it. For pipelines, the first case or picture that shows it."""
    cases: int = 1
    channels: int = 1
    largest_error: float = 0.0
    mean_signed_error: float = 0.0
    index: list[int] | None = None
    """Row, column and channel of the value that differs most in the smallest case."""
    expected: int | float | str | None = None
    """The other side's value there, or for drift the old one. None if there is no value to compare."""
    actual: int | float | str | None = None
    """The subject's. NaN and infinity are text, since JSON has no such numbers. Integer outputs are exact, int64
    included."""
    approximate: bool = False
    """`expected` is a pinned value that is known only to within rounding."""
    known_bugs: list[str] = field(default_factory=list)
    script: str = ""
    """Reproduces the smallest case with NumPy and the library alone. Run it from the folder in which a `py:` file was
    named."""
    cause_code: str = CauseCode.UNEXPLAINED.value
    """The cause as a stable word: the first of `cause_parts` that names one."""
    cause_parts: list[CausePart] = field(default_factory=list)
    """In the order of the sentence."""
    stage: str | None = None
    """For pipelines, whose errors are those that the stage alone causes. None if no stage can be named."""
    output: str | None = None
    """For pipelines: the key of the output, or its index as text. None for a lone array."""
    source: str | None = None
    """For pipelines: the line of the resize call that it concerns, as `FILE:LINE`, if that was traced. Of two sides'
    calls it is the second's, unless only the first has the fault or the further resize."""
    mean_error: float | None = None
    example: str = ""
    """What each side does in that stage on `case`."""
    remedy: Remedy | None = None
    """For pipelines: the change, and what is left once all changes are made."""
    residual: Residual | None = None
    """For a bug that nothing explains."""
    symptom: str = ""
    """`cause` without the direction, the bias and the traits."""
    traits: list[CausePart] = field(default_factory=list)
    """For a new bug: what all its cases have in common, and the run's other cases do not."""

    @property
    def cause_key(self) -> tuple[tuple[str, ...], ...]:
        """Equal for two findings with the same cause, however that is worded."""
        return tuple((part.code, *part.facts, part.side) for part in self.cause_parts)

    @property
    def is_new(self) -> bool:
        """A bug or error that the ledger does not explain."""
        return self.verdict in FAILURES and not self.known


@dataclass(frozen=True)
class Row:
    """One resizer against its promise or against another resizer, on one dtype."""

    subject: str
    against: str
    """`promise`, `adjoint` (for gradients), `pin`, or another resizer's name. In `upgrade` and `bisect` that is the
    older one."""
    dtype: str
    cases: int
    verdicts: dict[str, int]
    """The count of cases for each verdict that has any."""
    findings: list[Finding]
    """One for each verdict and cause other than `exact`; new bugs first, then the worst."""
    largest_error: float = 0.0
    """This and the two means are of the subject minus the other, over all values, in the units of the input. A promise
    is the unrounded reference. Against a pin they are measured from the rebuilt old output, and leave out rounding
    that has no bias."""
    mean_error: float = 0.0
    mean_signed_error: float = 0.0
    size_mismatches: int = 0
    """The cases in which a scale factor, or two pipelines, give two different sizes."""
    changed: int | None = None
    """For a resizer against its earlier self: the cases whose output is not the same."""
    changed_is_estimate: bool = False
    size_map: str = ""
    """A byte for each pair of `Results.map_lengths`, input first, in zlib and base64: 0 for not run, then unsupported,
    exact, rounding, tie, border, convention, known bug, bug and error."""
    bit_exact: int | None = None
    """Against a promise: the cases in which the library's integer model gives every value. None without a model."""
    left_out: int = 0
    """The cases on which that model was not tried, or which a known bug takes out of its reach."""
    worst_mean_error: float | None = None
    """For pipelines: the greatest `mean_error` of a single case, which is what `max_mean` limits."""
    passes: bool | None = None
    """The answer of a gate with `max_error`, `max_mean` or `ignore`. Without those it is None, and `allow` decides."""

    @property
    def is_pair(self) -> bool:
        """It holds the subject to another resizer, or to its earlier self."""
        return self.against not in (PROMISE, ADJOINT)

    @property
    def tried_empty_input(self) -> bool:
        """That counts as `unsupported` if it is refused, but the call was made and its answer checked."""
        tried = (CauseCode.REFUSES_EMPTY, CauseCode.OTHER_EMPTY_SIZE)
        return not self.is_pair and any(finding.cause_code in tried for finding in self.findings)

    @property
    def checked_something(self) -> bool:
        return self.verdict != Verdict.UNSUPPORTED or self.tried_empty_input

    @property
    def gave_an_image(self) -> bool:
        return any(verdict not in NO_IMAGE for verdict in self.verdicts)

    @property
    def verdict(self) -> str:
        """The worst verdict among the cases that could run."""
        return worst([verdict for verdict in self.verdicts if verdict != Verdict.UNSUPPORTED] or self.verdicts).value


@dataclass(frozen=True)
class ResizerRecord:
    name: str
    library: str
    family: str
    convention: str
    """What it promises; for a function, what was fitted to it."""
    kernel: dict[str, str] = field(default_factory=dict)
    """That convention's weights when enlarging and when shrinking, for drawing."""
    fitted: bool = False
    closest: str | None = None
    """For a function that no convention explains, the one that comes closest."""
    named_as: str = ""
    """Its name, or its library's if only that was given. Empty if the run took it unasked."""


@dataclass(frozen=True)
class Library:
    """What a library offers on this machine. `list --json` prints `format`, and these under `libraries`."""

    name: str
    version: str | None
    """None if it cannot be imported."""
    available: bool
    reason: str | None
    modes: list[str]
    usual: list[str]
    options: dict[str, str]
    """Each option with its default."""
    dtypes: list[str]
    unavailable: dict[str, str]
    """Resizers of an available library that cannot run here, such as those for a GPU, with the reason."""


@dataclass(frozen=True)
class KnownBugRecord:
    key: str
    title: str
    hits: str
    link: str | None
    stale_for: list[str] = field(default_factory=list)
    """Resizers inside the entry's version range on which its example comes out right."""
    releases: list[str] = field(default_factory=list)
    """Those that have the bug, in words. Empty for an entry of your own."""


@dataclass(frozen=True)
class Support:
    """What one resizer did when it was given one kind of input."""

    resizer: str
    input: str
    outcome: str
    """An `Outcome`."""
    declared: bool
    """Sweeps give it this input. Otherwise they call it `unsupported` without trying."""
    detail: str


@dataclass(frozen=True)
class Equivalent:
    """A library call, measured against the resizer that it might stand in for."""

    name: str
    equivalent: bool
    """No case is worse than `rounding` or `tie`."""
    verdicts: dict[str, int]
    worst: dict[str, str]
    differing: dict[str, int]
    """The cases that are worse than that."""
    largest_error: dict[str, float]
    """These three and `code` are by dtype."""
    causes: list[str]
    """Of the cases that are worse, the commonest first."""
    code: dict[str, str]
    """Source that defines `resize(image, size)`."""


@dataclass(frozen=True)
class Identification:
    fits: bool
    """One convention explains most of the cases that it was not fitted on."""
    summary: str
    """That convention, or why there is none."""
    parts: dict[str, str]
    """Its grid, kernel, widening, border, ties and rounding."""
    checked: int
    explained: int
    left_out: dict[str, str]
    """The dtypes on which the resizer gave no image, with the reason."""


@dataclass(frozen=True)
class NodeRecord:
    """A Resize or Upsample node of a model file."""

    name: str
    operator: str
    inside: str
    """The subgraph that holds it, if one does."""
    sizes: str
    convention: str
    resizer: str
    """The name under which commands take it. It and `convention` are empty if there is an obstacle."""
    obstacle: str
    matches: list[Equivalent]
    tried: str = ""
    """The input on which the matches were measured: its dtype, its axes and its sizes."""


@dataclass(frozen=True)
class Share:
    """The values of one image that differ for one cause."""

    verdict: str
    cause: str
    values: int
    largest_error: float
    inset: int
    """They all lie within this many pixels of the edge."""
    box: list[int]
    """Their first row and column, then their last."""
    cause_code: str = CauseCode.UNEXPLAINED.value
    stage: str | None = None


@dataclass(frozen=True)
class Explanation:
    """Two resizers on one of the user's images."""

    case: str
    channels: int
    dtype: str
    verdict: str
    cause: str
    values: int = 0
    """In the output; 0 if a side gave none."""
    shares: list[Share] = field(default_factory=list)
    remedies: list[Remedy] = field(default_factory=list)
    image: str = ""
    conversions: list[str] = field(default_factory=list)
    picture: str | None = None
    cause_code: str = ""
    """Empty if the two are equal."""
    largest_error: float | None = None
    mean_error: float | None = None
    """These two are of the whole difference."""
    rounding_steps: dict[str, list[str]] = field(default_factory=dict)
    """The steps of the two sides' integer arithmetic that differ, with what each does."""
    over_one_level: int | None = None
    """For resizers on integers: the values that differ by more than 1, whatever the cause."""
    model_flips: bool | None = None
    """With `--model`: whether any of its outputs decides otherwise on this image. None if none is a decision."""
    model_change: float | None = None
    """With `--model`: the largest change in its outputs on this image."""


@dataclass(frozen=True)
class Overlay:
    """One side's mask, boxes and points, in pixels of its picture."""

    boxes: list[list[float]]
    points: list[list[float]]
    outline: str
    """Where the mask's labels change, as the data of an SVG path."""


@dataclass(frozen=True)
class Preview:
    """Small pictures of two outputs for one input, which only the HTML page holds. They are image files in base64."""

    label: str
    """The user's file, or what was generated."""
    outputs: list[str]
    """The first side's and the second's, as JPEG."""
    difference: str
    """As PNG, with a colour for each band of levels. See `is_in_bands`."""
    zooms: list[str]
    """The pixels around `place` on each side, as PNG."""
    size: list[int]
    """The height and width of the top left part that both outputs have."""
    place: list[int]
    """The row and column at which they differ most."""
    window: list[int]
    """The top, left, height and width of what `zooms` show."""
    values: list[str]
    """Each side's channels at `place`, in the units of the input."""
    largest_error: float
    overlays: list[Overlay] = field(default_factory=list)
    """For pipelines that return targets, one for each side."""
    sizes: list[list[int]] = field(default_factory=list)
    """Each output's height and width, if they are not both `size`."""
    is_in_bands: bool = False
    """False in results of earlier releases, whose `difference` is a JPEG from white to black at `largest_error`."""
    findings: list[int] = field(default_factory=list)
    """For pipelines: the places in the row of the findings that it shows. Empty if it shows the whole difference."""
    rebuilt: int | None = None
    """The place in `outputs` of one that is no real output, but the other with just the finding's stage exchanged."""


@dataclass(frozen=True)
class StepRecord:
    """One thing that a pipeline does to its main picture."""

    stage: str
    words: str


@dataclass(frozen=True)
class RecipeRecord:
    """What a pipeline was found to do."""

    name: str
    summary: str
    stages: dict[str, str]
    """The stages that it has and that could be confirmed, in their order. `summary` leaves out `decode`, `alpha` and
    `targets`."""
    unconfirmed: list[str]
    obstacle: str
    """Why the unconfirmed stages could not be confirmed."""
    code: str = ""
    """Source that defines `preprocess(image)` and does the same, if a library call resizes as it does."""
    departures: list[str] = field(default_factory=list)
    """The inputs on which it does something else than its stages. With any, no fix and no code is offered."""
    output: str | None = None
    """The name of its main picture, which `summary`, `stages` and `code` describe. None for a lone array."""
    other_outputs: dict[str, str] = field(default_factory=dict)
    """Its other outputs: the steps of a picture, and the dtype and shape of anything else."""
    measured: list[str] = field(default_factory=list)
    """The stages in which it follows no known rule. What they chose was measured on each input, and the pixels were
    then predicted from that. With any, no fix and no code is offered."""
    sources: list[str] = field(default_factory=list)
    """The lines of its resize calls, as `FILE:LINE`, if they were traced."""
    input: str = ""
    """What it was handed, as `input=` names that."""
    remarks: list[str] = field(default_factory=list)
    """Sentences on how it was run, such as where a graph was cut."""
    steps: list[StepRecord] = field(default_factory=list)
    """What `summary` says, step by step. Unlike in `stages`, a stage can come more than once."""


@dataclass(frozen=True)
class Fix:
    """One whole function in place of the second pipeline, and how it compares with the first."""

    code: str = ""
    """Source that defines `preprocess(image)`. Empty if there is none that leaves only rounding."""
    obstacle: str = ""
    """Why there is none."""
    library: str = ""
    """The one that resizes in it, or `numpy` for a port."""
    verdict: str = ""
    largest_error: float = 0.0
    cases: int = 0
    sizes: list[str] = field(default_factory=list)
    """Those that it was checked on, beside scenes and files."""
    are_sizes_fresh: bool = True
    """The run had none of them. That is false only if the first pipeline takes no others."""


@dataclass(frozen=True)
class Coverage:
    """The inputs on which a resizer or a pipeline was checked. A pass says nothing of others."""

    name: str
    shortest: int
    longest: int
    """The shortest and the longest side of any of them."""
    tallest: float
    widest: float
    """The least and the greatest width divided by height."""
    unreached: list[str]
    """Each line that no case reached in the user's functions that ran, as `FILE:LINE`."""


@dataclass(frozen=True)
class Effect:
    """What one difference does to a model's outputs, over the images on which it shows."""

    images: int
    top1_flips: int | None
    """The images on which any output decides otherwise: another top class, another label, or yes in place of no.
    None if no output is a decision, as with embeddings."""
    largest_change: float
    mean_change: float
    """Labels count only where a model gives nothing else. Two that differ are then 1 apart."""
    least_cosine: float
    worst_images: list[str]


@dataclass(frozen=True)
class Impact(Effect):
    """That of the whole difference between two pipelines, and of each stage alone."""

    model: str
    outputs: str
    """What the changes are measured in: logits, probabilities, labels, embeddings or other values."""
    stages: dict[str, Effect]
    by_output: dict[str, Effect] = field(default_factory=dict)
    """For a model with several outputs, the whole difference on each. A key has its name and how it was read."""


@dataclass(frozen=True)
class Timing:
    """One resizer on one case, or one library's decoder on one file."""

    name: str
    case: str
    """Or the file."""
    dtype: str
    channels: int
    threads: int
    verdict: str
    """Against the resizer or decoder that was chosen for comparison. A decoder's is `exact`, `differs` or `error`."""
    cause: str
    repeats: int = 0
    median: float | None = None
    spread: float | None = None
    """Both in seconds; the spread is the interquartile range. None if the call gave no result."""
    codec: str | None = None
    """Set for a decoder."""


@dataclass(frozen=True)
class Port:
    """Code that was written, and how it compares with the original."""

    name: str
    language: str
    release: str
    recipe: str
    inputs: str
    """Those that it was checked on, in words."""
    within_rounding: bool = False
    """Its output is floats, so that equal means to within their rounding."""
    files: list[str] = field(default_factory=list)
    cases: int = 0
    equal: int = 0
    largest_error: float = 0.0
    worst_case: str = ""
    left_out: list[str] = field(default_factory=list)
    """The cases on which the original gives no image."""
    not_checked: str = ""
    """Why it was not, if it was not."""
    how_to_test: str = ""
    caveats: list[str] = field(default_factory=list)
    """What it does not do, though one might expect it to."""
    checked_in: list[str] = field(default_factory=list)
    """For an ONNX model, the runtimes that it was run in. A case is equal only if it is so in each."""


@dataclass(frozen=True)
class Change:
    """What another release does to one line's resize, on the sizes that the line was seen to have."""

    cases: int
    changed: int
    verdict: str
    largest_error: float
    """In levels of 255. Floats count from 0 to 1."""
    cause: str
    example: str
    packages: list[str]
    """Those whose upgrade does it, as in `pillow 12.3.0 -> 13.0.0`."""


@dataclass(frozen=True)
class CallRecord:
    """The calls of one resizer from one line of a program that was watched."""

    name: str
    """The resizer, as commands take it. Empty if no name can say what the call does."""
    source: str
    """The nearest line of the user's own code, as `FILE:LINE`."""
    cases: list[str]
    """Its sizes and layouts, the commonest first. Of a line with very many, this is a sample."""
    count: int
    known_bugs: list[str] = field(default_factory=list)
    """The keys of those that it hits on these cases."""
    dtypes: list[str] = field(default_factory=list)
    channels: list[int] = field(default_factory=list)
    function: str = ""
    """The library's function that was called."""
    through: list[str] = field(default_factory=list)
    """The installed modules between that line and the function."""
    obstacle: str = ""
    """Why it has no name."""
    compiler: str = ""
    """What recorded the call, to run it where it cannot be seen. `count` is then only that of the recordings."""
    checked: int = 0
    """For `watch`, the number of cases on which it was held to its promise, each dtype and channel count apart."""
    is_new: bool = False
    """For `watch` beside a file with watched pins: the file does not have this call for this line."""
    change: Change | None = None
    """For `upgrade` of a pins file, if the line's pixels change."""


class Concern(Word):
    """What a claim about a watched program is about."""

    NEW_BUG, MISPLACED_FLAG, MASK_OFFSET, KNOWN_BUG, ANTIALIASING = auto(), auto(), auto(), auto(), auto()


@dataclass(frozen=True)
class Claim:
    """Something about a watched program's resizes that its author should know, measured on the sizes that were seen."""

    concern: str
    """A `Concern`."""
    source: str
    name: str
    """The line to change, and its resizer."""
    text: str
    """For people to read. Its wording can change."""
    replacement: str = ""
    """A resizer that was run on the same sizes, and does not have the problem. Empty if none here does."""
    code: str = ""
    """Its call, which sets `out` from `image` and from `size` or `scale`, each with the height first."""
    other_source: str = ""
    """The line that this one disagrees with."""


@dataclass(frozen=True)
class Bisection:
    first_different: str | None
    """None if no release differs."""
    last_same: str
    passed_over: dict[str, str]
    """Releases between those two that could not be tried, with the reason."""


@dataclass(frozen=True)
class Results:
    """What a command returns. Its `--json` and `results.json` hold the same, with the key `format`, which is 1."""

    command: str
    """The one that wrote it, which decides which of the other keys are filled."""
    environment: dict[str, Any]
    """The versions of resizecheck, Python and NumPy, the `platform` and the `cpu_features`. Under `libraries` each
    one's `version`, `distribution`, `installer`, `threads`, interpreter and `build`: what can make two builds
    differ, such as SIMD level, back end or GPU; for a function, the versions that it imported. Nothing records a user
    or host name."""
    settings: dict[str, Any]
    """`sizes`, `square`, `cases`, `scales`, `dtypes`, `channels`, `ranks`, `layouts`, `values`, `ledger`, and any
    `profile`, `allow`, `max_error`, `max_mean` or `ignore`. For drift `pins` or `library`, `old` and `new`;
    `same_cases` is false if pins have cases of their own. For `watch` the program's `status`, which is minus the number
    of the signal that ended it, and under `pinned` the names that were recorded in `pins`."""
    resizers: list[ResizerRecord]
    results: list[Row]
    """One row for each comparison and dtype. Those of `pin` are against the promise, and have no findings."""
    scale_results: list[Row] = field(default_factory=list)
    """The sweep's nearest modes once more, with each size given as a scale factor."""
    unavailable: list[Unavailable] = field(default_factory=list)
    known_bugs: list[KnownBugRecord] = field(default_factory=list)
    """The ledger entries that fired or are stale."""
    environment_changes: dict[str, list[str]] = field(default_factory=dict)
    """For each subject that is compared with its earlier self, what differs in its build and machine."""
    bisection: Bisection | None = None
    """For `bisect`."""
    support: list[Support] = field(default_factory=list)
    """For `support` and the wide profile."""
    matches: list[Equivalent] = field(default_factory=list)
    """For `identify` and `match`, the best first."""
    identification: Identification | None = None
    explanations: list[Explanation] = field(default_factory=list)
    """For `explain`, one for each image."""
    map_lengths: list[int] = field(default_factory=list)
    """The steps of the rows' size maps, at most 100."""
    timings: list[Timing] = field(default_factory=list)
    """For `bench`."""
    shard: dict[str, Any] | None = None
    """For a part of a sweep: its `index`, the `count` of parts, and what `merge` needs."""
    warnings: list[str] = field(default_factory=list)
    """What the user should know, though it changes no verdict."""
    recipes: list[RecipeRecord] = field(default_factory=list)
    """One for each pipeline."""
    impact: Impact | None = None
    """For `explain --model`."""
    nodes: list[NodeRecord] = field(default_factory=list)
    """For `identify` of a model file."""
    port: Port | None = None
    fix: Fix | None = None
    """For `compare` of pipelines that differ, if a report folder is written."""
    coverage: list[Coverage] = field(default_factory=list)
    """For `compare`, `pin`, `verify` and `upgrade`."""
    calls: list[CallRecord] = field(default_factory=list)
    """For `watch`, and for `verify` and `upgrade` of the pins that it made. There, `count` is 0."""
    claims: list[Claim] = field(default_factory=list)
    """For `watch`, the gravest first."""
    previews: list[Preview] = field(default_factory=list)
    """For `explain` and for pipelines, if a report folder is written: each finding, and the worst inputs. In JSON
    it is empty: pictures are in report.html alone, and `load_results` takes them from there."""

    @property
    def kind(self) -> Command:
        return Command(self.command)

    @property
    def has_content(self) -> bool:
        """Something ran. With many shards, one can rightly be left without cases."""
        found = self.results or self.nodes or self.port or self.support or self.timings
        return bool(found or (self.shard and self.resizers) or (self.kind is Command.WATCH and self.calls))

    @property
    def checked_nothing(self) -> bool:
        """No case could be judged, or none of the gradients that were asked for. A shard may leave that to others."""
        if self.kind is Command.PORT:
            return not (self.port and self.port.cases)
        if self.kind is Command.BENCH:
            return not any(each.median for each in self.timings)
        if self.kind in (Command.SUPPORT, Command.PIN, Command.WATCH) or self.shard:
            return not self.has_content
        if self.kind is Command.IDENTIFY:
            return not (self.identification and self.identification.checked)
        rows = [row for row in self.results if row.is_pair or self.kind is Command.SWEEP]
        gradients = [row for row in self.results if row.against == ADJOINT]
        return not any(row.checked_something for row in rows) or (
            bool(gradients) and not any(row.checked_something for row in gradients)
        )

    @property
    def is_drift(self) -> bool:
        """Whether the rows compare resizers with their earlier selves."""
        return self.kind in (Command.VERIFY, Command.UPGRADE, Command.BISECT)

    def drifted(self, row: Row) -> bool:
        """Whether it differs by more than is allowed. Input that two pipelines both refuse is no difference."""
        if row.passes is not None:
            return not row.passes
        refused = [Verdict.UNSUPPORTED] if any(each.name == row.subject for each in self.recipes) else []
        return any(verdict not in (*self.settings["allow"], *refused) for verdict in row.verdicts)

    def findings(self) -> Iterator[tuple[Row, Finding]]:
        """Every finding, with its row."""
        return ((row, finding) for row in (*self.results, *self.scale_results) for finding in row.findings)

    @property
    def exit_status(self) -> int:
        """0 for nothing new, 1 for a new bug or error or for drift, 2 if what was asked for could not be checked.

        For `watch` it is the program's own, unless that is 0 and no resize was seen or a pin could not be recorded.
        """
        if self.kind is Command.WATCH:
            is_incomplete = self.checked_nothing or any(missing.asked for missing in self.unavailable)
            return int(self.settings["status"]) or 2 * is_incomplete
        if self.checked_nothing or any(missing.asked for missing in self.unavailable):
            return 2
        if self.kind is Command.IDENTIFY:  # a resizer promised nothing, and a pipeline is never passed unconfirmed
            return int(bool(self.recipes) and not (self.identification and self.identification.fits))
        if self.port:
            return int(self.port.equal < self.port.cases)
        if "allow" in self.settings:
            return int(any(map(self.drifted, self.results)))
        return int(any(finding.is_new for _, finding in self.findings()))

    def with_relative_paths(self) -> "Results":
        """As files have them: a path starts from the current folder, or with `~` if it leads into the home folder."""
        # The nodes and tensors of a model have names such as /model/Resize.
        named = re.findall(r",\s*(?:node|output)\s*=\s*(/[^,@]+)", ",".join(each.name for each in self.resizers))
        return with_relative_paths(self, {*named, *(node.name for node in self.nodes if node.name.startswith("/"))})

    def to_json(self) -> str:
        """The text of results.json, which has no pictures and no absolute paths."""
        data = asdict(replace(self, previews=[]).with_relative_paths())
        for row in (*data["results"], *data["scale_results"]):
            if row["changed"] is None:
                del row["changed"], row["changed_is_estimate"]
        return json.dumps({"format": FORMAT, **data}, indent=1, allow_nan=False) + "\n"

    def to_frame(self, table: str | None = None) -> "pandas.DataFrame":
        """One of the tables `rows`, `findings`, `timings` and `explanations`, as a pandas data frame.

        Without a name it is the command's main one: `timings` for `bench`, `explanations` for `explain`, else `rows`.
        """
        try:
            import pandas
        except ImportError as error:
            raise UsageError("to_frame needs pandas. Install it with: pip install pandas") from error
        columns, lines = tables.table_of(asdict(self), table)
        return pandas.DataFrame(lines, columns=columns)

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return tables.notebook_html(asdict(self), self.exit_status)
