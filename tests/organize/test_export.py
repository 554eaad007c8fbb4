import csv
import io
import json
from datetime import datetime

import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

import clipcore
from clipcore.errors import Cancelled, ClipError, UsageError
from clipcore.inputs.capture import details_from_header
from clipcore.inputs.details import details_of
from clipcore.inputs.files import find_images
from clipcore.inputs.images import open_image
from tests.support.archive import put
from tests.support.trees import labelled, listed, write


def rows(file, **dialect):
    assert file.read_bytes().startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(file.read_bytes().decode("utf-8-sig"), ""), **dialect))


@pytest.fixture
def photo(photos):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = "2021:07:04 12:30:05"
    return put(photos / '=1+1;"猫",\n.jpg', 0, exif=exif)


def test_classifications_have_their_scores_the_model_and_the_date(tiny, photo, photos, tmp_path):
    write(photos / "\udcff.jpg")
    results = clipcore.Classifier(["=cat", "собака"]).classify(tiny, [photos])
    for name in ("out.csv", "out.json"):
        assert clipcore.export(results, tmp_path / name, model=tiny) == 2
    good, bad = rows(tmp_path / "out.csv")
    assert (good["path"], good["taken"], good["model"]) == (
        str(photo),
        "2021-07-04 12:30:05",
        tiny.info.name,
    )
    for score in results[0].scores:
        assert float(good[f"probability: {score.label}"]) == pytest.approx(
            score.probability, abs=1e-6
        )
        assert float(good[f"cosine: {score.label}"]) == pytest.approx(score.cosine, abs=1e-6)
    assert (bad["path"], bad["error"]) == (f"{photos}/\\udcff.jpg", results[1].error)
    saved = json.loads((tmp_path / "out.json").read_bytes())
    assert (saved["version"], saved["model"], saved["photos"][1]["path"]) == (
        1,
        tiny.info.name,
        results[1].path,
    )
    assert saved["photos"][0]["scores"] == [vars(score) for score in results[0].scores]
    assert saved["photos"][0]["taken"] == "2021-07-04T12:30:05"


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_text_stays_text_and_numbers_follow_the_region(photo, tmp_path, label):
    clipcore.export([labelled(photo, label)], tmp_path / "out.csv", model="m", decimal_comma=True)
    [row] = rows(tmp_path / "out.csv", delimiter=";")
    assert (row["label"], row["labels"], row["match"]) == (f"'{label}", f"'{label}", "1")
    assert row[f"probability: {label}"] == "0,750000"


def test_search_results_are_exported_while_offline(tiny, photo, photos, tmp_path):
    with clipcore.Library(tiny) as library:
        library.index(photos)
        photos.rename(tmp_path / "away")
        [hit] = library.search("cat", all=True)
    clipcore.export([hit], tmp_path / "out.csv", model=tiny, query="=cat")
    [row] = rows(tmp_path / "out.csv")
    assert (row["query"], row["taken"], row["online"]) == ("'=cat", "2021-07-04 12:30:05", "0")
    assert float(row["cosine"]) == pytest.approx(hit.cosine, abs=1e-6)


def test_an_export_replaces_nothing_unasked_and_never_half(photo, tmp_path):
    def cancel(done, total):
        raise Cancelled

    results, file = [labelled(photo, "cat")], write(tmp_path / "out" / "old.csv", b"old")
    (link := tmp_path / "link.csv").symlink_to(photo)
    for slip in (photo, link):
        with pytest.raises(UsageError, match=r"\.csv or \.json"):
            clipcore.export(results, slip, model="m", replace=True)
    with pytest.raises(ClipError, match="exists"):
        clipcore.export(results, file, model="m")
    with pytest.raises(Cancelled):
        clipcore.export(results, file, model="m", replace=True, progress=cancel)
    assert (listed(file.parent), file.read_bytes()) == (["old.csv"], b"old")
    clipcore.export(results, file, model="m", replace=True)
    assert len(rows(file)) == 1


def test_the_date_from_a_header_is_the_librarys_in_every_format(shared_data):
    files = [file for file in find_images([shared_data / "formats"]) if hasattr(file, "suffix")]
    dates = {file.name: details_from_header(file).taken for file in files}
    assert dates == {f.name: details_of(open_image(f, 8, reduced=True), f).taken for f in files}
    assert dates["iphone_7.heic"] == datetime(2018, 9, 10, 12, 16, 13)
