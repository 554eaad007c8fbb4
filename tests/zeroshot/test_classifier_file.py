import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clipcore
from clipcore.zeroshot.classifier_file import read_definition, write_definition
from clipcore.zeroshot.definition import Definition, Label
from clipcore.zeroshot.examples import Example
from clipcore.zeroshot.labels import distinct_labels
from tests.support import checkpoints
from tests.support.photos import ASTRONAUT, CAT, COFFEE, ROCKET


@pytest.fixture
def taught(tmp_path):
    for label, photo in (("cat", CAT), ("cup", COFFEE), ("cup", ROCKET)):
        (tmp_path / "examples" / label).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, tmp_path / "examples" / label)
    return clipcore.Classifier("cat, cup, kite", examples=tmp_path / "examples", threshold=2)


def test_a_saved_classifier_scores_the_same_without_its_photos(taught, tiny, tmp_path):
    taught.save(tmp_path / "saved.json", tiny)
    shutil.rmtree(tmp_path / "examples")
    loaded = clipcore.Classifier.load(tmp_path / "saved.json")
    assert loaded.classify(tiny, [ASTRONAUT, CAT]) == taught.classify(tiny, [ASTRONAUT, CAT])
    assert loaded.classify(tiny, [CAT])[0].labels == ["cat"]


def test_another_model_reads_the_photos_again_or_says_what_it_needs(taught, tiny, tmp_path):
    taught.save(tmp_path / "saved.json", tiny)
    checkpoints.write_siglip(tmp_path / "other")
    other = clipcore.load(tmp_path / "other")
    load = clipcore.Classifier.load
    assert load(tmp_path / "saved.json").classify(other, [COFFEE])[0].label == "cup"
    shutil.copy(ASTRONAUT, tmp_path / "examples" / "cat" / CAT.name)
    with pytest.raises(clipcore.ClipError, match=f"1 example.*{CAT.name}.*{tiny.info.name}"):
        load(tmp_path / "saved.json").classify(other, [COFFEE])


def test_saving_replaces_a_classifier_and_nothing_else(tmp_path):
    photo = shutil.copy(CAT, tmp_path / "cat.json")
    with pytest.raises(clipcore.ClipError, match="not a classifier"):
        clipcore.Classifier("cat").save(photo)
    assert photo.read_bytes() == CAT.read_bytes()
    for labels in ("cat", "dog"):
        clipcore.Classifier(labels).save(tmp_path / "saved.json")
    assert clipcore.Classifier.load(tmp_path / "saved.json").labels == ("dog",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_written_by_hand_is_read(tmp_path, encoding):
    shutil.copy(CAT, tmp_path / "cat.png")
    labels = ["犬", {"Name": " cat ", "examples": ["cat.png"]}]
    text = json.dumps({"Labels": labels, "templates": [{"text": "a {}", "weight": "2"}]})
    (tmp_path / "file").write_text(text + "\r\n", encoding)
    definition = clipcore.Classifier.load(tmp_path / "file").definition
    assert (definition.names, definition.templates[0].weight) == (("犬", "cat"), 2)
    assert definition.examples == [Example.of(tmp_path / "cat.png")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"labels": ["a",]}', "line 1"),
        ('["a"]', "another kind"),
        ('{"version": 2, "labels": ["a"]}', "newer ClipDesk"),
        ('{"labels": [{"name": "a", "synonym": ["b"]}]}', "synonym"),
        ('{"labels": ["a"], "labels": ["b"]}', "twice"),
        ('{"labels": ["a", "A"]}', "twice"),
        ('{"labels": ["a"], "templates": ["a photo"]}', "exactly one"),
        ('{"labels": ["a"], "templates": [{"text": "{}", "weight": -1}]}', "weight"),
        ('{"labels": ["a"], "threshold": NaN}', "threshold"),
        ('{"labels": [{"name": "a", "examples": ["gone.jpg"]}]}', "gone.jpg"),
        (
            '{"labels": ["a"], "vectors": {"f": {"model": "m", "examples": {"c": "AAAA"}}}}',
            "damaged",
        ),
    ],
)
def test_a_fault_is_named_with_the_file(tmp_path, text, cause):
    (tmp_path / "odd.json").write_text(text)
    with pytest.raises(clipcore.ClipError, match=f"odd.json.*{cause}"):
        clipcore.Classifier.load(tmp_path / "odd.json")


texts = st.text('aB {}%"\\\n犬\udce9', max_size=6)


@given(
    st.lists(texts).map(distinct_labels),
    st.lists(texts).map(distinct_labels),
    st.lists(st.builds(clipcore.Template, texts, st.floats(0.01, 9), st.booleans())),
    st.none() | st.floats(-9, 9),
)
def test_any_definition_comes_back_whole(tmp_path_factory, names, synonyms, templates, threshold):
    path = tmp_path_factory.getbasetemp() / "definition.json"
    images = (Example("1", str(path.with_name("caf\udce9.jpg"))), Example("2", None))
    labels = tuple(Label(name, tuple(synonyms), False, ("old",), images[:1]) for name in names)
    saved = Definition(labels, tuple(templates), True, threshold, tuned_on=frozenset("34"))
    saved = replace(saved, none_of_these=replace(saved.none_of_these, checks=images[1:]))
    write_definition(saved, path)
    assert read_definition(path) == saved
