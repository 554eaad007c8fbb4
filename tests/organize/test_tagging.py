import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import clipcore
from clipcore.organize import xmp
from tests.support.archive import put
from tests.support.trees import labelled, listed, tree, write

FIELDS = ("XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList")
WORDS = ["Küche & <Bad>", "=猫"]


def packet(inside, attributes=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" {attributes}
     xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
    {inside}</rdf:Description></rdf:RDF></x:xmpmeta>"""


def bag(field, *words):
    return (
        f"<{field}><rdf:Bag>{''.join(f'<rdf:li>{w}</rdf:li>' for w in words)}</rdf:Bag></{field}>"
    )


def exiftool(*files):
    """Each file's fields, as lists."""
    if not shutil.which("exiftool"):
        pytest.skip("needs exiftool")
    command = ["exiftool", "-json", "-G1", "-struct", "-b", "-n", "-XMP:all", "-Warning", *files]
    return [
        {name: value if isinstance(value, list) else [value] for name, value in fields.items()}
        for fields in json.loads(subprocess.check_output(command))
    ]


def tag(*results):
    return clipcore.apply(clipcore.plan_tag(results))


def test_real_sidecars_gain_the_keywords_and_keep_every_field(shared_data, photos):
    sidecars = [write(photos / f.name, f.read_bytes()) for f in shared_data.glob("formats/*.xmp")]
    results = [labelled(write(file.with_suffix(".CR2")), *WORDS) for file in sidecars]
    before, fields = tree(photos), exiftool(*sidecars)
    assert (len(sidecars), tag(*results).left) == (5, [])
    for old, new in zip(fields, exiftool(*sidecars), strict=True):
        grown = {*FIELDS, *(name for name in old if name.endswith(("KeywordXMP", "CatalogSets")))}
        keywords = old.get(FIELDS[0], []) + WORDS
        assert new == old | dict.fromkeys(grown, keywords)
    assert clipcore.plan_tag(results).steps == []
    assert (clipcore.undo().left, tree(photos)) == ([], before)


def test_each_program_finds_a_sidecar_under_its_own_name(photos):
    for name in ("a.jpg", "b.NEF", "b.JPG", "c.heic", "d.jpg"):
        write(photos / name)
    write(photos / "c.XMP", packet("", 'xmp:Rating="4"').encode())
    before = tree(photos)
    tag(
        *(labelled(photos / n, "cat") for n in ("a.jpg", "b.JPG", "c.heic")),
        labelled(photos / "d.jpg"),
    )
    sidecars = [name for name in listed(photos) if name.lower().endswith(".xmp")]
    assert sidecars == ["a.jpg.xmp", "b.JPG.xmp", "b.NEF.xmp", "b.xmp", "c.XMP", "c.heic.xmp"]
    read = exiftool(*(photos / name for name in sidecars))
    assert all(fields[name] == ["cat"] for fields in read for name in FIELDS)
    assert read[-1]["XMP-xmp:Rating"] == [4]
    assert [path.name for path in before if tree(photos)[path] != before[path]] == ["c.XMP"]


def test_a_new_sidecar_hides_nothing_that_the_photo_holds(photos):
    inside = bag("dc:subject", "Places", "Oslo", "snow") + bag(
        "lr:hierarchicalSubject", "Places|Oslo"
    )
    photo = put(photos / "a.jpg", 0, xmp=packet(inside, 'xmp:Rating="5"').encode())
    tag(labelled(photo, "AC/DC", "SNOW"))
    [fields] = exiftool(photos / "a.jpg.xmp")
    assert [fields[name] for name in (*FIELDS, "XMP-xmp:Rating")] == [
        ["Places", "Oslo", "snow", "AC/DC"],
        ["Places|Oslo", "AC/DC", "SNOW"],
        ["Places/Oslo", "snow", "AC∕DC"],
        [5],
    ]


def test_a_sidecar_is_read_however_it_was_saved(photos):
    text = packet(bag("dc:subject", "été"), 'xmp:Label="two&#xA;lines"')
    declared = '<?xml version="1.0" encoding="{}"?>\n' + text
    forms = [
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace("\n", "\r\n").encode() + b"\n\0\0",
        f"\n{declared.format('UTF-8')}".encode(),
        declared.format("ISO-8859-1").encode("latin-1"),
        text.replace("dc:", "d:").replace(":dc", ":d").encode(),
        text.replace(bag("dc:subject", "été"), "<dc:subject>été</dc:subject>").encode(),
        packet("", 'dc:subject="été" xmp:Label="two&#xA;lines"').encode(),
    ]
    sidecars = [write(photos / f"{at}.jpg.xmp", form) for at, form in enumerate(forms)]
    assert tag(*(labelled(write(file.with_suffix("")), "cat") for file in sidecars)).left == []
    for fields in exiftool(*sidecars):
        assert (fields[FIELDS[0]], fields["XMP-xmp:Label"]) == (["été", "cat"], ["two\nlines"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (packet("")[:-30], "well-formed"),
        ("<notes/>", "not XMP"),
        ('<!DOCTYPE x [<!ENTITY e "e">]>' + packet("<dc:title>&e;</dc:title>"), "not XMP"),
        (packet("<dc:subject><rdf:Alt/></dc:subject>"), "not a list"),
        (None, "link"),
    ],
)
def test_a_bad_sidecar_is_named_and_stops_nothing_else(photos, data, cause):
    bad, good, sidecar = write(photos / "a.jpg"), write(photos / "b.jpg"), photos / "a.jpg.xmp"
    write(sidecar, data.encode()) if data else sidecar.symlink_to(bad)
    before = tree(photos)
    plan = clipcore.plan_tag([labelled(bad, "cat"), labelled(good, "cat")])
    assert [(file.path, cause in file.reason) for file in plan.left] == [(str(sidecar), True)]
    clipcore.apply(plan)
    assert {path.name for path, _ in tree(photos).items() - before.items()} == {"b.jpg.xmp"}


def test_another_programs_edits_survive_whenever_they_come(photos):
    def rate(stars):
        return write(photos / "a.jpg.xmp", packet("", f'xmp:Rating="{stars}"').encode())

    plan = clipcore.plan_tag([labelled(write(photos / "a.jpg"), "cat")])
    sidecar = rate(1)  # After the preview.
    report = clipcore.apply(plan, progress=lambda done, total: done or rate(2))  # After it is read.
    assert ("changed" in report.left[0].reason, b'"2"' in sidecar.read_bytes()) == (True, True)
    clipcore.apply(plan)
    assert all(part in sidecar.read_bytes() for part in (b'"2"', b">cat<"))
    rate(3)
    assert ("changed" in clipcore.undo().left[0].reason, b'"3"' in sidecar.read_bytes()) == (
        True,
        True,
    )


@given(st.lists(st.text().map(xmp.keyword).filter(bool), min_size=1, max_size=3))
def test_any_label_comes_back_as_text_and_only_once(words):
    data = xmp.with_keywords(b"", words)
    found = [item.text for item in etree.fromstring(data).find(".//{*}subject").iter("{*}li")]
    assert [word.casefold() for word in found] == list(dict.fromkeys(map(str.casefold, words)))
    assert xmp.with_keywords(data, words) == data
