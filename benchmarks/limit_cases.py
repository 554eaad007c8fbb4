"""Each limit that the docs state, written out so that the code can't drift from them."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import clipcore
from clipcore.errors import ClipError


@dataclass(frozen=True)
class Limit:
    run: Callable[[int, Path], object]  # Takes the amount and a scratch folder.
    most: int
    refusal: str
    megabytes: int
    seconds: int
    prepare: Callable[[int, Path], object] = lambda amount, folder: None  # Outside the caps.


def labels(count, folder):
    (file := folder / "labels.txt").write_text("\n".join(f"kind {n}" for n in range(count)))
    assert len(clipcore.read_labels(file)) == count


def label_length(count, folder):
    assert len(clipcore.Classifier(["x" * count]).definition.names[0]) == count


def templates(count, folder):
    classifier = clipcore.Classifier("cat", [f"{{}} {n}" for n in range(count)])
    assert len(classifier.definition.active_templates) == count


def examples(count, folder):
    given = [{"content": f"{n:016x}"} for n in range(count)]
    (file := folder / "c.json").write_text(
        json.dumps({"labels": [{"name": "a", "examples": given}]})
    )
    assert len(clipcore.Classifier.load(file).definition.examples) == count


def label_file(size, folder):
    lines = "".join(f"{n:0999}\n" for n in range(size // 1000))
    (file := folder / "labels.txt").write_text(lines.ljust(size), newline="")
    assert len(clipcore.read_labels(file)) == size // 1000


def labels_in_csv(count, folder):
    clipcore.export([], folder / "out.csv", model="any", labels=[f"k{n}" for n in range(count)])
    assert (folder / "out.csv").read_text("utf-8").count("cosine: ") == count


def sidecar(size, folder):
    from clipcore.organize import xmp
    from clipcore.organize.plan import Refused

    with (file := folder / "a.xmp").open("wb") as stream:
        stream.truncate(size)
    try:
        assert len(xmp.read(str(file))) == size
    except Refused as error:
        raise ClipError(str(error)) from error


def cached_prompts(count, folder):
    from clipcore.store.prompts import PromptCache

    keys = [n.to_bytes(16) for n in range(count)]
    PromptCache().put(dict.fromkeys(keys, np.ones(768, np.float32)))
    assert PromptCache().get(keys[1:2])
    if not PromptCache().get(keys[:1]):
        raise ClipError("The oldest went.")


def days_vanished(hours, folder):
    from clipcore.store.database import library_file

    photo = _photo(folder / "photos" / "a.jpg")
    Image.new("RGB", (9, 9)).save(photo.with_name("stays.jpg"))
    with clipcore.Library(_model()) as library:
        library.index(photo.parent)
        photo.rename(folder / "away.jpg")
        library.index()
        with contextlib.closing(sqlite3.connect(library_file())) as db, db:
            db.execute("UPDATE photos SET vanished = vanished - ?", [hours * 3600 - 1800])
        library.index()
        (folder / "away.jpg").rename(photo)
        if library.index().encoded:
            raise ClipError("It was encoded again.")


def table(size, folder):
    from clipcore.zeroshot.tables import read_table

    head, row = "file,caption\n", f"a.jpg,{'word ' * 18}end\n"
    count = (size - len(head)) // len(row)
    (file := folder / "t.csv").write_text((head + row * count).ljust(size), newline="")
    assert len(read_table(file, ["caption"])) == count


def classifier_file(size, folder):
    given = [{"name": f"k{n}", "synonyms": [f"{s}{n:01950}" for s in "ab"]} for n in range(50_000)]
    (file := folder / "c.json").write_text(json.dumps({"labels": given}).ljust(size))
    del given
    assert len(clipcore.Classifier.load(file).definition.labels) == 50_000


def prompts(count, folder):
    """Labels, in 200 templates each."""
    classifier = clipcore.Classifier(
        [f"cat {n}" for n in range(count)], [f"{n} a {{}}" for n in range(200)]
    )
    [result] = classifier.classify(_model(), [_photo(folder / "a.jpg")])
    assert len(result.scores) == count


def jpeg_rows(count, folder):
    _classify(folder / "large.jpg")


def png_rows(count, folder):
    _classify(folder / "large.png")


def decoding_seconds(seconds, folder):
    from clipcore.runtime.decoders import Decoders

    Decoders().call(time.sleep, seconds - 0.5)


def images_on_the_page(count, folder):
    for number in range(count):
        if number % 1000 == 0:
            first = _photo(folder / "photos" / str(number) / "0.jpg")
        else:
            first.with_name(f"{number}.jpg").hardlink_to(first)
    with _window(folder / "photos", "--labels", "cat, dog") as user:
        user.wait(lambda: not user.session.scanning and user.bars)
        assert len(user.session.photos) == min(count, 100_000)
        if user.notices:
            raise ClipError(user.notices[0])


def search_examples(count, folder):
    from tests.support.user import files

    with _window() as user:
        user.window.show_page("Library")
        user.drop(files(_photo(folder / "photos" / "a.jpg").parent))
        user.drop(files(*(_photo(folder / f"{n}.jpg") for n in range(count))))
        user.wait(lambda: len(user.window.library.grid.ids))
        assert len(user.desk.search.answer.query.like) == min(count, 20)
        if user.notices:
            raise ClipError(user.notices[0])


def held_out_images(count, folder):
    from clipcore.training.held_out import split

    held = split([[n] for n in range(10 * count)], 0.1, 0, labelled=False)[1]
    if len(held) < count:
        raise ClipError(f"{len(held):,} are held out.")


def tuning_images(count, folder):
    from clipcore.steps import finish
    from clipcore.zeroshot.evidence import Known
    from clipcore.zeroshot.scoreboard import Scoreboard
    from clipcore.zeroshot.tuning import tuning_steps

    vectors = np.random.default_rng(0).normal(size=(2 * count, 24)).astype(np.float32) / 5
    # Each label has an even number of images, so half of all of them is `count`.
    known = {at: Known("ab"[at < 1000], f"{at:016x}") for at in range(len(vectors))}
    definition = clipcore.Classifier("a, b").definition
    found = finish(tuning_steps(definition, _model(), Scoreboard.of(vectors), known))
    assert len(found.tuned_on) + found.images == len(vectors)
    if len(found.tuned_on) < count:
        raise ClipError(f"Only {len(found.tuned_on):,} chose the templates.")


def _write_large(name, rows, folder):
    """A colour image 25,000 pixels wide."""
    image = Image.linear_gradient("L").convert("RGB").resize((25_000, rows), Image.NEAREST)
    image.save(folder / name, compress_level=1)


QUICK = [
    Limit(labels, 50_000, "limit of 50,000", 300, 30),
    Limit(label_length, 2_000, "limit of 2,000", 300, 30),
    Limit(templates, 200, "limit of 200", 300, 30),
    Limit(examples, 20_000, "limit of 20,000", 300, 30),
    Limit(label_file, 5 * 10**6, "limit of 5 MB", 300, 30),
    Limit(labels_in_csv, 8_000, "at most 8,000", 300, 30),
    Limit(sidecar, 64 * 10**6, "limit of 64 MB", 300, 30),
]
SLOW = [
    Limit(cached_prompts, 50_000, "oldest went", 600, 30),
    Limit(days_vanished, 30 * 24, "encoded again", 1000, 30),
    Limit(held_out_images, 1_000, "1,000 are held out", 1000, 30),
    Limit(tuning_images, 2_000, "chose the templates", 1000, 30),
    Limit(table, 200 * 10**6, "limit of 200 MB", 2500, 90),
    Limit(classifier_file, 200 * 10**6, "limit of 200 MB", 2000, 60),
    Limit(prompts, 1_000, "limit of 200,000", 1500, 150),
    Limit(
        jpeg_rows, 20_000, "limit of 500 megapixels", 1000, 60, partial(_write_large, "large.jpg")
    ),
    Limit(
        png_rows, 20_000, "limit of 500 megapixels", 3000, 90, partial(_write_large, "large.png")
    ),
    Limit(images_on_the_page, 100_000, "the rest were left out", 1500, 90),
    Limit(search_examples, 20, "first 20", 1500, 60),
    Limit(decoding_seconds, 120, "more than 120 seconds", 300, 125),
]


def _photo(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (60, 48), "teal").save(path)
    return path


def _model():
    return clipcore.load(os.environ["TINY_MODEL"], device="cpu")


def _classify(path):
    [result] = clipcore.Classifier("cat").classify(_model(), [path])
    if isinstance(result, clipcore.Unreadable):
        raise ClipError(result.error)


@contextlib.contextmanager
def _window(*arguments):
    from app.state.settings import Settings, SettingsFile
    from tests.support.scripted import ScriptedUser

    SettingsFile().save(Settings(model=os.environ["TINY_MODEL"]))
    user = ScriptedUser(*arguments)
    with contextlib.closing(user.window):
        yield user
