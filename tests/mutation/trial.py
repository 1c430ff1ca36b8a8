"""Asks resizecheck about a changed subject, in the ways that users do."""

import runpy

import resizecheck

# A function's default run has these inputs and many more. What is caught on a part is caught on the whole.
_ON_RGB_ALONE = {"dtypes": "uint8", "channels": 3}
_FRESH = "211x307,719x403,1357x1999,64x64,12x31,977x89,333x333"


class Trial:
    """One subject in a folder of its own, pinned once."""

    def __init__(self, subject, folder, *, rgb_alone=False):
        self.subject, self._folder, self._pins = subject, folder, folder / "pins.json"
        self._inputs = {} if subject.framing else {"quick": True, **(_ON_RGB_ALONE if rgb_alone else {})}
        self._pins.unlink(missing_ok=True)
        for name in ("sound", "changed"):
            (folder / f"{name}.py").write_text(subject.source())
        assert resizecheck.pin(self._name("changed"), pins=self._pins, jobs=1, **self._inputs).exit_status == 0

    def passes(self, mutant):
        """For each way, whether it lets the mutant pass."""
        (self._folder / "changed.py").write_text(mutant.source)
        names = self._name("sound"), self._name("changed")
        out = self._folder / "report" if self.subject.framing else None
        self._compared = resizecheck.compare(*names, allow="rounding", jobs=1, out=out, **self._inputs)
        ways = {
            "compare": self._compared.exit_status == 0,
            "assert_same_resize": self._is_same(),
            "verify": resizecheck.verify(pins=self._pins, allow="rounding", jobs=1).exit_status == 0,
        }
        if self.subject.carries_targets and mutant.fault != "a label is merged":  # which alone is no fault
            ways["identify"] = all(each.stage != "targets" for _, each in resizecheck.identify(names[1]).findings())
        return ways

    def fix_passes(self):
        """None if the last mutant got no fixed.py. Otherwise whether that equals the sound subject on fresh sizes."""
        if not (self._compared.fix and self._compared.fix.code):
            return None
        fixed = f"pipeline:{self._folder}/report/fixed.py:preprocess,input={self.subject.input}"
        return resizecheck.compare(self._name("sound"), fixed, allow="rounding", cases=_FRESH, jobs=1).exit_status == 0

    def _name(self, file):
        name = f"{self._folder / file}.py:run"
        return f"pipeline:{name},input={self.subject.input}" if self.subject.framing else f"py:{name}"

    def _is_same(self):
        functions = [runpy.run_path(str(self._folder / f"{name}.py"))["run"] for name in ("changed", "sound")]
        if self.subject.input != "array":
            functions = [resizecheck.pipeline(each, input=self.subject.input) for each in functions]
        try:
            resizecheck.assert_same_resize(*functions, jobs=1, **self._inputs)
        except AssertionError:
            return False
        return True
