"""Examples from a folder of images for each label."""

import filecmp
import warnings
from pathlib import Path

from askwhen.core.digest import digest
from askwhen.core.errors import InputError
from askwhen.core.plural import out_of
from askwhen.core.question import Example, View

INSTRUCTION = "What does the image show?"
_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".ppm", ".pgm")
_LEFT_BY_SYSTEMS = ("thumbs.db", "desktop.ini", "__macosx", "@eadir")


def read_label_folders(path: Path) -> list[Example]:
    """An example for each image under `path`/LABEL/, whose options are all the labels."""
    try:
        return _read(path)
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def _read(root: Path) -> list[Example]:
    folders = [entry for entry in _listing(root) if entry.is_dir()]
    if len(folders) < 2:
        raise InputError(
            f"{root} needs a folder of images for each of two or more labels, such as "
            f"{root / 'open'} and {root / 'closed'}. A label without images needs an empty "
            "folder. For rows of examples, name the file itself."
        )
    labels = [folder.name for folder in folders]
    images = []
    skipped = [entry for entry in _listing(root) if _is_image(entry)]
    for folder in folders:
        for entry in _listing(folder):
            if entry.is_dir():
                raise InputError(
                    f"{entry} is a folder inside the label {folder.name!r}. Name the folder that "
                    "holds the labels, and keep each label's images directly in its own folder."
                )
            if _is_image(entry):
                images.append(entry)
            else:
                skipped.append(entry)
    if not images:
        raise InputError(f"The folders in {root} hold no images ({', '.join(_SUFFIXES)}).")
    if skipped:
        warnings.warn(
            f"Skipped {len(skipped)} of the files in {root}, such as {skipped[0]}: only images "
            f"({', '.join(_SUFFIXES)}) inside a label's folder are read.",
            stacklevel=2,
        )
    contents = {image: _content(image) for image in images}
    _warn_of_copies(contents)
    return [_example(image, content, labels) for image, content in contents.items()]


def _listing(folder: Path) -> list[Path]:
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith(".") and entry.name.casefold() not in _LEFT_BY_SYSTEMS
    )


def _is_image(path: Path) -> bool:
    return path.suffix.casefold() in _SUFFIXES and (path.is_file() or not path.exists())


def _content(image: Path) -> str:
    """A short hash of the file's start."""
    with image.open("rb") as file:
        return digest(file.read(1 << 20))[:8]


def _warn_of_copies(contents: dict[Path, str]) -> None:
    first: dict[str, Path] = {}
    copies = [
        (image, original)
        for image, content in contents.items()
        if (original := first.setdefault(content, image)) != image
        and filecmp.cmp(image, original, shallow=False)
    ]
    if copies:
        copy, original = copies[0]
        warnings.warn(
            f"{out_of(len(copies), len(contents), 'image', 'is a copy', 'are copies')}, such as "
            f"{copy} of {original}. The promise needs independent examples: remove the copies.",
            stacklevel=3,
        )


def _example(image: Path, content: str, labels: list[str]) -> Example:
    # Training and test folders often repeat a file name, and a shared id counts as a leak.
    label = image.parent.name
    return Example(
        id=f"{label}/{image.name}#{content}",
        instruction=INSTRUCTION,
        options=labels,
        acceptable=[label],
        category=label,
        views=[View(image=image.absolute())],
        origin=str(image.absolute()),
    )
