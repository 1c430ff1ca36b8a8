"""One picture that a pipeline returns, over a whole run. Its steps are found when they are first asked for."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.sources import Source, label_of
from resizecheck.judge.judgement import Judgement
from resizecheck.pipelines.calls import ResizeCall, distinct
from resizecheck.pipelines.checking import Checked, check
from resizecheck.pipelines.finding.chains import ChainFinder, Fitted
from resizecheck.pipelines.finding.framings import CLOSE
from resizecheck.pipelines.finding.landmarks import landing_of, measure, on_brighter
from resizecheck.pipelines.finding.own_statistics import holds_at_some_gain
from resizecheck.pipelines.finding.probing import NO_KERNEL
from resizecheck.pipelines.places import Landing
from resizecheck.pipelines.readings import readings, without_rules
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.statistics import OwnStatistics
from resizecheck.pipelines.steps.step import Shape, first_of
from resizecheck.pipelines.steps.yuv import Known, Yuv
from resizecheck.pipelines.walk import Photo

_MOST_REFITS, _MOST_READINGS = 4, 5
_RESIZED_AS_YUV = "no known kernel gives its values, as when a frame is changed or resized before it is converted"
_SMALL = 64  # pixels a side


class Picture:
    def __init__(self, finder: ChainFinder, yuv: Yuv | None = None) -> None:
        """`yuv` is the first step on the run's inputs. The finder's own have another, or none."""
        self._finder, self._yuv = finder, yuv
        self._fitted: Fitted | None = None
        self._presumed: Chain | None = None
        self._with_measurements: Chain | None = None
        self._missed: list[Shape] = []
        self._refits = 0
        self._doubt: tuple[str, str] | None = None
        """A stage that does something on some inputs which no step describes, and what that is."""
        self._follows: dict[Source, bool] = {}
        """For each input that was held to the present chain, whether that or a known bug explains the output."""

    def _fit(self, missed: Sequence[Shape] = (), earlier: Chain | None = None, presumed: Chain | None = None) -> Fitted:
        fitted = self._finder.fit(missed, earlier, presumed)
        if (yuv := self._yuv) is None:
            return fitted
        chain = fitted.chain
        if self._finder.yuv and yuv.known is Known.ALL and chain.obstacle == NO_KERNEL:
            chain, yuv = replace(chain, obstacle=_RESIZED_AS_YUV), yuv.but(known=Known.COLOURS)
        return fitted._replace(chain=chain.starting_with(yuv))

    @property
    def fitted(self) -> Fitted:
        self._fitted = self._fitted or self._fit()
        return self._fitted

    @property
    def chain(self) -> Chain:
        return self.fitted.chain

    @property
    def measured_chain(self) -> Chain:
        """With what its measured steps chose on every input so far."""
        return self._with_measurements or self.chain

    @property
    def described(self) -> Chain:
        """As reports give it."""
        return self.chain.doubting(self._doubt[1], self._doubt[0]) if self._doubt else self.chain

    @property
    def departures(self) -> list[str]:
        """The inputs on which a confirmed chain does not hold."""
        return [label_of(each) for each, holds in self._follows.items() if not (holds or self.chain.unconfirmed)]

    def has_seen(self, source: Source) -> bool:
        return source in self._follows

    def calls_on(self, shape: Shape) -> list[ResizeCall]:
        """Its resizes on noise of this shape: those that are traced, and those that stand in for a trace."""
        return [*self._finder.calls_on(shape), *(call for each in self.fitted.from_outside for call in each(shape))]

    def give_up(self, obstacle: str) -> None:
        """For this reason it has no steps."""
        self.settle_on(Chain().doubting(obstacle, *STAGES))

    def settle_on(self, chain: Chain) -> None:
        self._fitted, self._with_measurements = Fitted(chain, []), None

    def presume(self, other: Chain) -> None:
        """If it is not explained, it is taken to mean these steps of the other side's, where they predict it."""
        may_help = self.chain.unconfirmed and self.fitted.shapes and not (other.unconfirmed or other.measured)
        if may_help and not (again := self._fit(presumed=other)).chain.unconfirmed:
            self._fitted, self._presumed = again, other

    def landing_on(self, shape: Shape) -> Landing | None:
        """As it is measured on this size, whatever the steps are. None if the brightness of the probe moves it."""
        if not (grey_after := self.fitted.grey_after):
            return None
        seen = (measure(each, [shape]).get(shape) for each in (grey_after, on_brighter(grey_after)))
        landing, again = (each and landing_of(shape, each) for each in seen)
        return landing if landing and again and landing.distance(again, shape) <= CLOSE else None

    def checked(self, source: Source, photo: Photo, output: Image) -> Checked:
        found, self._with_measurements = self._under(self.fitted, self.measured_chain, photo, output)
        # No other steps would explain one wrong patch or row. On a small image a wrong size can look like that.
        is_local = self.chain.patches and found.has_repeat and min(photo.shape) > _SMALL
        if found.fault and not (found.fault.known or self.chain.unconfirmed or is_local):
            better = self._refitted(photo, output) if self._refits < _MOST_REFITS else None
            found = better or (self._with_fewer_rules(photo, output) if self.chain.thumbnail else None) or found
        if found.fault and not found.fault.known and (doubt := self._beyond_its_steps(found)):
            self._doubt = self._doubt or doubt
            found = replace(
                found,
                fault=Judgement(Verdict.BUG, Cause(Detail.NOT_CONFIRMED, doubt)),
                stage=doubt[0],
                picture=None,
                place="",
            )
        self._follows[source] = not found.fault or bool(found.fault.known)
        return found

    def _with_fewer_rules(self, photo: Photo, output: Image) -> Checked | None:
        """Tiles and their thumbnail are fitted on sizes that give both, and one alone may follow other rules."""
        tiles, thumbnail = self.chain.parts
        for own, small in ((tiles, without_rules(thumbnail)), (without_rules(tiles), without_rules(thumbnail))):
            again = self.fitted._replace(chain=replace(own, thumbnail=small))
            if again.chain != self.chain and not (under := self._under(again, again.chain, photo, output))[0].fault:
                self._fitted, self._with_measurements = again._replace(chain=under[1]), under[1]
                self._follows.clear()
                return under[0]
        return None

    def _beyond_its_steps(self, found: Checked) -> tuple[str, str] | None:
        """What the trace shows on this photo that the steps have no words for. It is then no fault that they miss."""
        walk, finder = found.walk, self._finder
        if (
            first_of(walk.chain.steps, OwnStatistics)
            and found.planes is not None
            and holds_at_some_gain(walk, found.planes)
        ):
            return OwnStatistics.stage, "on some images it scales by other statistics than on most"
        if found.walk.chain.unconfirmed not in ((), (Resize.stage,)) or not (calls := finder.trace(walk.photo.pixels)):
            return None
        if [each.shape for each in distinct(calls)] != [each.shape for each in finder.calls_on(walk.photo.shape)]:
            return Crop.stage, f"what it resizes at {calls[0].source} depends on the image's content"
        described = {(e.before.shape, e.after.shape) for part in walk.parts for e in part.places}
        of_parts = (
            each for each in calls if each.shape not in (each.size, walk.photo.shape) and each[:2] not in described
        )
        if walk.chain.patches and (call := next(of_parts, None)):
            return Resize.stage, f"it resizes tiles one by one, at {call.source}"
        if not found.has_repeat and (
            stage := next((e for e in walk.chain.measured if e in (Crop.stage, Pad.stage)), None)
        ):
            return stage, f"on some sizes its {stage} is in a place that no known rule gives"
        return None

    def _under(self, fitted: Fitted, chain: Chain, photo: Photo, output: Image) -> tuple[Checked, Chain]:
        """With the chain as it is once its measured steps know this image."""
        if not chain.measured or chain.unconfirmed:
            return check(chain, photo, output), chain
        calls = [call for each in fitted.from_outside for call in each(photo.shape)]
        first = None
        for each in islice(
            readings(chain, photo, calls + distinct(self._finder.trace(photo.pixels)), output), _MOST_READINGS
        ):
            if not (found := check(each, photo, output)).fault or found.fault.known:
                return found, each
            first = first or (found, each)
        return first or (check(chain, photo, output), chain)

    def _refitted(self, photo: Photo, output: Image) -> Checked | None:
        """A size may reach a rule that no probe did, such as a high cap. Then one chain has to serve it and them."""
        self._refits += 1
        again = self._fit([*self._missed, photo.shape], self.chain, self._presumed)
        better, chain = self._under(again, again.chain, photo, output)
        if better.fault:
            self._refits = _MOST_REFITS  # no chain serves this size and the probes, whatever others are added
            return None
        self._fitted, self._with_measurements = again, chain
        self._missed.append(photo.shape)
        self._follows.clear()
        return better
