import pytest
from hypothesis import given
from hypothesis import strategies as st

import clipcore
from clipcore.zeroshot import labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "cat\nsea lion\n犬",
        "\r\ncat \r\n\r\n sea  lion\r\n犬\r\nCAT\r\n",
        "cat\rsea lion\r犬",
        "cat, sea lion, 犬,\n",
        "cat;sea lion;犬",
        "cat\tsea lion，犬",
        "cat, sea lion,\n犬",
        '"cat",,\n"sea lion",,\n,,\n"犬",,',
        "# My animals\ncat\nsea lion\n犬",
        "Label\ncat\nsea lion\n犬",
        "sep=;\nSurvey 2026;\n\nid;label\n1;cat\n2;sea lion\n3;犬",
        "0,cat\n1,sea lion\n2,犬",
        "My animals\n\nlabel\ncat\nsea lion\n犬",
        "Labels\ncat, sea lion, 犬",
        "Labels;\nid;label\n1;cat\n2;sea lion\n3;犬",
        "id,label,count\n1,cat,\n2,sea lion,4\n3,犬",
        '"size, cm",label,note\n40,cat,"on two\nlines"\n200,sea lion,\n60,犬,',
        "```\n- cat\n- sea lion\n- 犬\n```",
        "1. cat\n2. sea lion\n3. 犬",
    ],
)
def test_a_label_file_is_read_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "labels").write_bytes(text.encode(encoding))
    assert clipcore.read_labels(tmp_path / "labels") == ["cat", "sea lion", "犬"]


@pytest.mark.parametrize(
    "text",
    [
        "id;label;count\n1;cat;2,5\n2;crane, the bird;3",
        "weight\tlabel\n2,5\tcat\n3\tcrane, the bird",
        "id,label\n1,cat\n2,crane, the bird",
        "label\ncat\ncrane, the bird",
    ],
)
def test_only_its_own_separator_divides_a_table(tmp_path, text):
    (tmp_path / "labels").write_text(text)
    assert clipcore.read_labels(tmp_path / "labels") == ["cat", "crane, the bird"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n \n", "no labels"),
        ("café".encode("cp1252"), "not UTF-8"),
        ("cat".encode("utf-16-le"), "not UTF-8"),
        (b'["cat", "dog"]', "JSON"),
        (b"x" * 2001, "2,000 characters"),
        (b"cat\n" * 1_250_001, "5 MB"),
        (b"\n".join(b"%d" % number for number in range(50_001)), "50,000"),
    ],
    ids=range(7),
)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, data, cause):
    (tmp_path / "mine.txt").write_bytes(data)
    with pytest.raises(clipcore.ClipError, match=f"mine.txt.*{cause}"):
        clipcore.read_labels(tmp_path / "mine.txt")


def test_a_stray_quote_is_part_of_its_label():
    assert labels.parse_labels('12" pizza, "big" cat, 7" single') == [
        '12" pizza',
        '"big" cat',
        '7" single',
    ]


@given(st.lists(st.text(st.sampled_from('ab ,;"、é\t'))))
def test_quoted_labels_come_back_whether_pasted_or_typed(texts):
    wanted = labels.distinct_labels(texts)
    text = "".join(f"{labels.quoted(label)}, " for label in wanted)
    assert labels.parse_labels(text) == wanted
    typed, draft = [], ""
    for char in text:
        finished, draft = labels.split_typed(draft + char)
        typed += labels.parse_labels(finished)
    assert typed == wanted


@pytest.mark.parametrize(
    "text", ["bottle\ncork\nlabel\nglass", "name\naddress\nphone", "cat, dog, label\nbird, fish"]
)
def test_a_word_that_could_head_a_table_is_a_label_in_a_list(tmp_path, text):
    (tmp_path / "labels").write_text(text)
    assert clipcore.read_labels(tmp_path / "labels") == text.replace(",", "").split()
