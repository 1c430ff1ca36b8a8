"""One picture that a pipeline returns, over a whole run. Its steps are found when they are first asked for."""

from collections.abc import Sequence

from resizecheck.base.arrays import Image
from resizecheck.cases.photos import Source, label_of
from resizecheck.pipelines.checking import Checked, check
from resizecheck.pipelines.finding.chains import Fitted, fit_chain
from resizecheck.pipelines.finding.colours import Run
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.walk import Photo

_MOST_REFITS = 3


class Picture:
    def __init__(self, run: Run, shape: Shape, spare: Sequence[Shape]) -> None:
        """The pipeline is known to take `shape`. The `spare` sizes are for one that takes few others."""
        self._run, self._shape, self._spare = run, shape, spare
        self._fitted: Fitted | None = None
        self._missed: list[Shape] = []
        self._refits = 0
        self._follows: dict[Source, bool] = {}
        """For each input that was held to the present chain, whether that or a known bug explains the output."""

    @property
    def fitted(self) -> Fitted:
        self._fitted = self._fitted or fit_chain(self._run, self._shape, self._spare)
        return self._fitted

    @property
    def chain(self) -> Chain:
        return self.fitted.chain

    @property
    def departures(self) -> list[str]:
        """The inputs on which a confirmed chain does not hold."""
        return [label_of(each) for each, holds in self._follows.items() if not (holds or self.chain.unconfirmed)]

    def has_seen(self, source: Source) -> bool:
        return source in self._follows

    def give_up(self, obstacle: str) -> None:
        """For this reason it has no steps."""
        self._fitted = Fitted(Chain().doubting(obstacle, *STAGES), [])

    def checked(self, source: Source, photo: Photo, output: Image) -> Checked:
        found = check(self.chain, photo, output)
        if found.fault and not (found.fault.known or self.chain.unconfirmed) and self._refits < _MOST_REFITS:
            found = self._refitted(photo, output) or found
        self._follows[source] = not found.fault or bool(found.fault.known)
        return found

    def _refitted(self, photo: Photo, output: Image) -> Checked | None:
        """A size may reach a rule that no probe did, such as a high cap. Then one chain has to serve it and them."""
        self._refits += 1
        again = fit_chain(self._run, self._shape, self._spare, [*self._missed, photo.shape], self.chain)
        if (better := check(again.chain, photo, output)).fault:
            self._refits = _MOST_REFITS  # no chain serves this size and the probes, whatever others are added
            return None
        self._fitted = again
        self._missed.append(photo.shape)
        self._follows.clear()
        return better
