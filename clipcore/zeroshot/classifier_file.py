"""Saves a classifier as JSON, and reads it back. docs/files.md describes the format."""

import json
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from clipcore.atomic import write_whole
from clipcore.errors import ClipError, UsageError, describe
from clipcore.inputs.textfile import read_text
from clipcore.zeroshot.definition import NONE_OF_THESE, Definition, Label
from clipcore.zeroshot.examples import Encoding, Example
from clipcore.zeroshot.labels import distinct_labels, label_key
from clipcore.zeroshot.templates import DEFAULT_TEMPLATES, Template

FORMAT, VERSION = "clipdesk-classifier", 1
_MAX_FILE_MEGABYTES = 200


class _Part(msgspec.Struct, forbid_unknown_fields=True):
    """A misspelt key is an error, since passing over it would change the scores in silence."""


class _Image(_Part, omit_defaults=True):
    file: str | None = None
    content: str | None = None


class _Template(_Part):
    text: str
    weight: float = 1.0
    enabled: bool = True


class _Label(_Part, omit_defaults=True):
    name: str
    synonyms: list[str] = []
    read_name: bool = True
    formerly: list[str] = []
    examples: list[_Image | str] = []
    checks: list[_Image | str] = []


class _Vectors(_Part):
    model: str
    examples: dict[str, Annotated[bytes, msgspec.Meta(min_length=2)]]


class _File(_Part, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    multi_label: bool = False
    threshold: float | None = None
    templates: list[_Template | str] = msgspec.field(default_factory=lambda: [*DEFAULT_TEMPLATES])
    labels: list[_Label | str]
    none_of_these: _Label | None = None
    tuned_on: str = ""
    vectors: dict[str, _Vectors] = {}


def write_definition(definition: Definition, path: Path) -> None:
    """It replaces an earlier classifier, and no other kind of file."""
    folder = path.absolute().parent
    vectors: dict[str, _Vectors] = {}
    for example in definition.examples:
        for tower, encoding in example.encodings.copy().items():
            table = vectors.setdefault(tower, _Vectors(encoding.model, {}))
            table.examples[example.content] = encoding.vector
    file = _File(
        multi_label=definition.multi_label,
        threshold=definition.threshold,
        templates=[
            _Template(each.text, each.weight, each.enabled) for each in definition.templates
        ],
        labels=[_stored(label, folder) for label in definition.labels],
        none_of_these=_stored(definition.none_of_these, folder),
        tuned_on=" ".join(sorted(definition.tuned_on)),
        vectors=vectors,
    )
    text = json.dumps(msgspec.to_builtins(file), indent=2, ensure_ascii=False) + "\n"
    try:
        if path.exists() and path.stat().st_size and not _is_classifier(path):
            raise ClipError(f"{path} exists and is not a classifier. Choose another name.")
        # The escapes keep a file name that is not valid UTF-8.
        write_whole(path, text.encode(errors="backslashreplace"))
    except OSError as error:
        raise ClipError(f"{path} can't be saved: {describe(error).lower()}.") from error


def read_definition(path: Path) -> Definition:
    text = read_text(path, _MAX_FILE_MEGABYTES)
    try:
        raw = json.loads(text, object_pairs_hook=_without_repeats)
        if not isinstance(raw, dict) or raw.get("format", FORMAT) != FORMAT:
            raise ValueError("it is another kind of JSON file")
        if str(raw.get("version", VERSION)) not in ("1", "1.0"):
            raise ValueError(f"it has version {raw['version']}, which needs a newer ClipDesk")
        return _definition(msgspec.convert(raw, _File, strict=False), path.absolute().parent)
    except (ValueError, RecursionError, msgspec.ValidationError, ClipError) as error:
        raise ClipError(f"{path} can't be opened as a classifier: {describe(error)}.") from error


def _is_classifier(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        if f'"{FORMAT}"'.encode() in stream.read(100):
            return True
    try:
        return bool(read_definition(path))
    except ClipError:
        return False


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key.lower() in found:
            raise ValueError(f"“{key}” is given twice")
        found[key.lower()] = value
    return found


def _stored(label: Label, folder: Path) -> _Label:
    def image(example: Example) -> _Image:
        if example.path and Path(example.path).is_relative_to(folder):
            return _Image(Path(example.path).relative_to(folder).as_posix(), example.content)
        return _Image(example.path, example.content)

    examples: list[_Image | str] = [*map(image, label.examples)]
    checks: list[_Image | str] = [*map(image, label.checks)]
    return _Label(
        label.name, [*label.synonyms], label.read_name, [*label.formerly], examples, checks
    )


def _definition(file: _File, folder: Path) -> Definition:
    for table in file.vectors.values():
        _check_vectors(table)

    def example(given: _Image | str) -> Example:
        image = _Image(given) if isinstance(given, str) else given
        path = folder / image.file if image.file else None
        if not image.content:
            if not path or not path.is_file():
                raise UsageError(f"its example {path or 'without a file'} can't be found")
            return Example.of(path)
        encodings = {
            tower: Encoding(table.model, table.examples[image.content])
            for tower, table in file.vectors.items()
            if image.content in table.examples
        }
        return Example(image.content, str(path) if path else None, encodings)

    def label(given: _Label | str) -> Label:
        stored = _Label(given) if isinstance(given, str) else given
        if not (name := "".join(distinct_labels([stored.name]))):
            raise UsageError("a label has no name")
        return Label(
            name,
            tuple(distinct_labels(stored.synonyms)),
            stored.read_name,
            tuple(stored.formerly),
            tuple(map(example, stored.examples)),
            tuple(map(example, stored.checks)),
        )

    labels = tuple(map(label, file.labels))
    if len(distinct_labels(names := [each.name for each in labels])) < len(labels):
        last = {label_key(name): index for index, name in enumerate(names)}
        twice = next(name for index, name in enumerate(names) if last[label_key(name)] != index)
        raise UsageError(f"the label “{twice}” is given twice")
    templates = (_Template(each) if isinstance(each, str) else each for each in file.templates)
    return Definition(
        labels,
        tuple(Template(each.text, each.weight, each.enabled) for each in templates),
        file.multi_label,
        file.threshold,
        label(file.none_of_these or NONE_OF_THESE),
        frozenset(file.tuned_on.split()),
    )


def _check_vectors(table: _Vectors) -> None:
    sizes = {len(vector) for vector in table.examples.values()}
    lengths = [
        np.linalg.norm(np.frombuffer(vector, "<f2", len(vector) // 2).astype(np.float32))
        for vector in table.examples.values()
    ]
    if len(sizes) > 1 or any(size % 2 for size in sizes) or not np.allclose(lengths, 1, atol=0.02):
        raise UsageError(f"its vectors for {table.model} are damaged")
