"""Finds the images in folders, and accounts for every picture that it passes over."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.cases.file_formats import format_of

SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".tif", ".tiff", ".btf", ".webp", ".avif", ".heic"),
    *(".heif", ".hif", ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".pfm", ".npy"),
)
EXPLAINED = ".explained.png"
_NOT_READ = (
    *(".jxl", ".jp2", ".j2k", ".jpf", ".jpx", ".jxr", ".exr", ".hdr", ".tga", ".pcx", ".dds", ".dib", ".qoi", ".sgi"),
    *(".ico", ".icns", ".psd", ".xcf", ".svg", ".eps", ".xbm", ".xpm", ".dcm", ".fits", ".npz", ".raw", ".dng"),
    *(".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2"),
)


def find_images(images: PathName | Iterable[PathName]) -> tuple[list[Path], list[str]]:
    """The files to use, and a sentence for each kind of picture that is not used. A folder includes its subfolders."""
    files, unused = list[Path](), list[str]()
    for given in [images] if isinstance(images, str | os.PathLike) else images:
        path = Path(given).expanduser()
        found, passed = _search(path) if path.is_dir() else ([path], [])
        if not found:
            advice = " ".join(passed) or f"Their names have to end in: {' '.join(SUFFIXES)}"
            raise UsageError(f"the folder {path} has no images to use. {advice}")
        files, unused = files + found, unused + passed
    if not any(file.is_file() for file in files):
        raise UsageError(f"there is no file {files[0] if files else ''}. Give the path of an image or of a folder.")
    return list(dict.fromkeys(files)), unused


def looks_like_picture(path: Path) -> bool:
    """Whether its suffix or its content is a picture's. Only a file with another suffix is opened."""
    try:
        return path.suffix.lower() in (*SUFFIXES, *_NOT_READ) or (path.is_file() and format_of(path) is not None)
    except (OSError, ImportError):
        return False


def _search(folder: Path) -> tuple[list[Path], list[str]]:
    found: list[Path] = []
    passed: dict[str, list[Path]] = defaultdict(list)
    closed: list[OSError] = []
    for place, subfolders, names in os.walk(folder, onerror=closed.append):
        for link in (path for name in subfolders if (path := Path(place, name)).is_symlink()):
            passed["links to folders are not followed; name them to use them"].append(link)
        for path in filter(looks_like_picture, (Path(place, name) for name in names)):
            parts = path.relative_to(folder).parts
            if hidden := next((number for number, part in enumerate(parts, 1) if part.startswith(".")), 0):
                passed["hidden pictures; name them to use them"].append(Path(folder, *parts[:hidden]))
            elif path.name.endswith(EXPLAINED):
                passed["pictures named like those that explain draws; name them to use them"].append(path)
            elif path.suffix.lower() in _NOT_READ:
                passed["pictures in a format that is not read; save them as PNG or TIFF"].append(path)
            elif path.suffix.lower() not in SUFFIXES:
                passed["pictures without a picture's suffix; name them to use them"].append(path)
            else:
                found.append(path)
    for error in closed:
        passed["folders that cannot be read; check their permissions"].append(Path(error.filename))
    names_of = {why: ", ".join(sorted({str(p.relative_to(folder)) for p in paths})) for why, paths in passed.items()}
    return sorted(found), [
        f"{len(passed[why]):,} not used in {folder} ({why}): {names}." for why, names in sorted(names_of.items())
    ]
