import os
import shutil
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import clipcore
from clipcore.library import ranking
from clipcore.library.query import split_negation
from clipcore.library.scoring import ByteVectors
from clipcore.zeroshot.captions import read_captions
from tests.support import photos
from tests.support.archive import put, shown

BROAD = {
    "food": ["pizza"],
    "insect": ["butterfly", "dragonfly", "mayfly"],
    "plant": ["bonsai", "lotus", "sunflower"],
}


@pytest.fixture(scope="module")
def real(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    for photo in (photos.CAT, photos.COFFEE, photos.ROCKET, photos.ASTRONAUT):
        shutil.copy(photo, folder)
    Image.open(photos.CAT).convert("L").save(folder / "grey cat.png")
    with clipcore.Library(model, folder=tmp_path_factory.mktemp("library")) as library:
        library.index(folder)
        yield library


@pytest.mark.parametrize("words", ["cat", "Katze", "猫", "A close-up of a cat's face."])
def test_words_in_any_language_find_their_subject(real, words):
    assert set(shown(real, text=words)) == {"chelsea.png", "grey cat.png"}


def test_a_broad_word_finds_its_members_and_nothing_else(real):
    assert set(shown(real, text="animal")) == {"chelsea.png", "grey cat.png"}
    assert real.search("furniture") == []


def test_an_absent_subject_has_no_matches_but_has_nearest_photos(real, model):
    assert real.search("heron at dusk") == []
    nearest = real.search("heron at dusk", all=True)
    assert [hit.match for hit in nearest] == [False] * 5
    expected = (
        model.encode_images([hit.path for hit in nearest]) @ model.encode_texts("heron at dusk")[0]
    )
    assert [hit.cosine for hit in nearest] == pytest.approx(sorted(expected)[::-1], abs=3e-3)


def test_an_example_finds_its_like_and_is_not_added(real):
    mirrored = Image.open(photos.CAT).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    assert list(shown(real, like=[mirrored])) == ["chelsea.png", "grey cat.png"]
    [grey] = [hit for hit in real.search() if "grey" in hit.path]
    assert list(shown(real, like=grey)) == ["grey cat.png", "chelsea.png"]
    assert real.status().photos == 5


def test_words_examples_and_things_to_avoid_mix(real):
    grey = Image.open(photos.CAT).convert("L")
    assert list(shown(real, text="cat", like=[grey])) == ["grey cat.png", "chelsea.png"]
    assert list(shown(real, text="cat", like=[photos.CAT])) == ["chelsea.png", "grey cat.png"]
    assert (
        next(iter(shown(real, text="cat", avoid="black and white photo", all=True)))
        == "chelsea.png"
    )
    assert set(shown(real, avoid="cat")) == {"coffee.png", "rocket.jpg", "astronaut.png"}


@pytest.mark.parametrize(
    ("text", "split"),
    [
        ("beach without people", ("beach", "people")),
        ("a street, with no cars", ("a street", "cars")),
        ("Strand ohne Leute", ("Strand", "Leute")),
        ("a no entry sign", None),
    ],
)
def test_negation_is_noticed(text, split):
    assert split_negation(text) == split


def test_filters_narrow_browsing_and_searching_alike(library, tmp_path):
    exif = Image.Exif()
    exif[0x0110] = "Canon EOS 7D"
    for seed, (name, day, options) in enumerate(
        [
            ("5%/a", datetime(2020, 12, 31, 23, 59), {}),
            ("5%/in/b", datetime(2021, 1, 1), {"exif": exif}),
            ("5% more/c", datetime(1965, 1, 1), {"format": "PNG"}),
            ("50/d", datetime(2022, 1, 1), {}),
        ]
    ):
        os.utime(put(tmp_path / name, seed, **options), (0, day.timestamp()))
    library.index(tmp_path)
    for filters, expected in (
        ({}, "dbac"),
        ({"folder": tmp_path / "5%"}, "ba"),
        ({"until": date(2020, 12, 31)}, "ac"),
        ({"since": date(2021, 1, 1), "until": date(2021, 12, 31)}, "b"),
        ({"camera": "eos"}, "b"),
        ({"format": "png"}, "c"),
        ({"format": ".jpg", "camera": "Leica"}, ""),
    ):
        assert "".join(shown(library, **filters)) == expected
        assert set(shown(library, text="cat", all=True, **filters)) == set(expected)
    with clipcore.Library() as without_model:
        assert "".join(shown(without_model, top=2)) == "db"
        with pytest.raises(clipcore.ClipError, match="needs a model"):
            without_model.search("cat")


def test_byte_vectors_are_close_across_blocks():
    vectors = np.random.default_rng(0).normal(size=(4, 768)).astype(np.float32) / 768**0.5
    table, ids = ByteVectors(), np.array([1, 65_535, 65_536, 200_000])
    table.put(ids, vectors)
    cosines = table.cosines(vectors[0], 200_001)
    np.testing.assert_allclose(cosines[ids], vectors @ vectors[0], atol=2e-3)
    assert np.count_nonzero(cosines) == 4


def test_matches_go_on_past_the_photos_that_are_scored_again(real, monkeypatch):
    monkeypatch.setattr(ranking, "RESCORED", 1)
    assert set(shown(real, text="cat")) == {"chelsea.png", "grey cat.png"}


def test_public_one_word_queries_find_what_is_there_and_only_that(model, shared_data, tmp_path):
    kinds = sorted(path.name for path in (shared_data / "caltech").iterdir())
    for at, kind in enumerate(kinds):
        shutil.copytree(shared_data / "caltech" / kind, tmp_path / "all" / str(at % 4) / kind)
    (tmp_path / "away").mkdir()
    right = found = wanted = silent = 0
    with clipcore.Library(model) as library:
        library.index(tmp_path / "all")
        for quarter in range(4):
            away = (tmp_path / "all" / str(quarter)).rename(tmp_path / "away" / "quarter")
            library.index()
            for at, kind in enumerate(kinds):
                hits = library.search(kind)
                if at % 4 == quarter:
                    silent += not hits
                else:
                    right += sum(f"/{kind}/" in hit.path for hit in hits)
                    found, wanted = found + len(hits), wanted + 9
            away.rename(tmp_path / "all" / str(quarter))
        library.index()
        for word, members in BROAD.items():
            hits = [Path(hit.path).parent.name in members for hit in library.search(word)]
            print(f"{word}: {sum(hits)} of {9 * len(members)}, and {hits.count(False)} others")
            assert sum(hits) > max(9 * len(members) / 2, 3 * hits.count(False))
    print(f"recall {right / wanted:.3f}, precision {right / found:.3f}, silent {silent}")
    assert min(right / wanted, right / found) >= 0.85
    assert silent / len(kinds) >= 0.8


def test_public_captions_find_and_match_their_photos(model, shared_data, session_home, monkeypatch):
    monkeypatch.setenv("CLIPCORE_HOME", str(session_home))  # Where the captions may be cached.
    pairs = read_captions(shared_data.resolve() / "captions" / "captions.tsv")
    model.encode_texts([caption for _, caption in pairs])
    first = matched = 0
    with clipcore.Library(model, folder=session_home / "captions") as library:
        library.index(shared_data / "captions")
        for photo, caption in pairs:
            hits = library.search(caption, all=True, top=30)
            first += hits[0].path == str(photo)
            matched += any(hit.match and hit.path == str(photo) for hit in hits)
    print(f"R@1 {first / len(pairs):.3f}, matched {matched / len(pairs):.3f}")
    assert first / len(pairs) >= 0.845
    assert matched / len(pairs) >= 0.9
