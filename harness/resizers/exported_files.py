"""`files:FOLDER`: the outputs of a resizer or a pipeline that cannot be called, on inputs that `export` wrote."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from typing_extensions import Self

from resizecheck.adapters import Adapter, Call, function
from resizecheck.base.errors import UsageError
from resizecheck.base.files import without_home
from resizecheck.cases import Case
from resizecheck.cases.exchange import RawForm
from resizecheck.cases.manifest import MANIFEST, FileKey, Manifest, problems, read_manifest
from resizecheck.cases.photos import make_photo
from resizecheck.cases.pipeline_manifest import PipelineManifest, image_digest, read_pipeline_manifest
from resizecheck.cases.selection import Selection
from resizecheck.cases.sources import Source, parse_cases
from resizecheck.resizers.functions import Function
from resizecheck.resizers.pipelines import OutsidePython
from resizecheck.resizers.resizer import Resizer, file_from, file_read_in

WORD = "files"
_MOST_FILES_NAMED = 10
_OF_PIPELINE = "from resizecheck.cases.pipeline_manifest import pipeline_in\n\nfunction = pipeline_in({!r}, {!r})"


@dataclass(frozen=True)
class ExportedFiles(Function):
    """They are called as a function that reads them. Its mode is the folder."""

    usable: frozenset[FileKey] | None = field(default=None, repr=False, compare=False)
    """None until the files have been looked at."""

    @classmethod
    def parse(cls, name: str) -> Resizer:
        """Either kind."""
        place, raw = _split(name)
        folder = without_home(place.removesuffix(MANIFEST).rstrip("/\\") or ".")
        if read_pipeline_manifest(Path(folder).expanduser()):
            form = RawForm.parse(raw) if raw else None
            setup = _OF_PIPELINE.format(folder, form and tuple(form))
            return ExportedPipeline(WORD, folder, (("raw", raw),) if raw else (), setup=setup, raw=form)
        if raw:
            raise UsageError(f"{folder} holds no export for a pipeline, and only that takes raw=. Leave it out.")
        return cls(WORD, folder, setup=function.FROM_FILES.format(folder))

    @classmethod
    def read_in(cls, name: str, folder: Path, shown_from: Path | None) -> str:
        place, raw = _split(name)
        if Path(place, MANIFEST).expanduser().is_file():  # as it was typed
            return name
        manifest = file_read_in(str(Path(place, MANIFEST)), folder, shown_from)
        return f"{WORD}:{manifest.parent}{f',raw={raw}' if raw else ''}" if manifest else name

    def name_in(self, folder: Path) -> str:
        place = Path(self.mode).expanduser()
        return f"{WORD}:{file_from(folder, place)}" if place.is_absolute() else self.name

    @property
    def adapter(self) -> Adapter:
        return replace(super().adapter, refuses_case=self._lacks_file)

    def by_default_in(self, python: str | None) -> Self:
        return self  # reading them needs our own code

    def modules(self) -> None:
        return None

    def fingerprint(self) -> bytes:
        """Shards that read other outputs are not parts of one sweep."""
        manifest, digest = self._manifest(), sha256()
        for key in manifest.outputs:
            for file in manifest.files_of(key):
                with suppress(OSError):
                    digest.update(file.name.encode() + file.read_bytes())
        return digest.digest()

    def own_cases(self) -> Selection:
        return self._manifest().selection

    def inspected(self) -> tuple[Self | None, str | None]:
        """Files that are missing, misshapen or stale are named, and the others are still used."""
        manifest = self._manifest()
        wrong = problems(manifest)
        usable = frozenset(manifest.outputs.keys() - wrong.keys())
        return replace(self, usable=usable) if usable else None, _advice(list(wrong.values()))

    def _manifest(self) -> Manifest:
        return read_manifest(Path(self.mode).expanduser())

    def _lacks_file(self, call: Call, case: Case) -> str | None:
        usable = self.usable is None or (case, call.dtype, call.channels) in self.usable
        return None if usable else "there is no usable output file for this case"


@dataclass(frozen=True)
class ExportedPipeline(OutsidePython):
    """Its mode is the folder."""

    raw: RawForm | None = field(default=None, kw_only=True)

    def name_in(self, folder: Path) -> str:
        return replace(self, mode=file_from(folder, Path(self.mode).expanduser())).name

    @property
    def _manifest(self) -> PipelineManifest:
        manifest = read_pipeline_manifest(Path(self.mode).expanduser())
        assert manifest is not None
        return manifest

    def own_inputs(self) -> Sequence[Source]:
        shapes, specials = parse_cases(self._manifest.cases)
        return [*shapes, *specials]

    def further_inputs(self) -> Sequence[Source]:
        shapes, specials = parse_cases(self._manifest.cases)
        cases = {*(image_digest(make_photo(*each)) for each in shapes), *(image_digest(e.pixels()) for e in specials)}
        return [each for digest, each in self._manifest.inputs.items() if digest not in cases]

    def inspected(self) -> tuple[Self | None, str | None]:
        wrong = self._manifest.problems(self.raw)
        return self if len(wrong) < len(self._manifest.outputs) else None, _advice(wrong)

    def call_advice(self) -> str:
        return "Write each output as its manifest lists it."


def _split(name: str) -> tuple[str, str]:
    """The folder, and what follows `,raw=`."""
    place, *raw = re.split(r"(?i)\s*,\s*raw\s*=\s*", name.partition(":")[2], maxsplit=1)
    return place, "".join(raw)


def _advice(wrong: list[str]) -> str | None:
    named = wrong[:_MOST_FILES_NAMED]
    named += [f"and {len(wrong) - len(named):,} more"] if len(wrong) > len(named) else []
    return f"{'; '.join(named)}. Write each output as its manifest lists it." if wrong else None
