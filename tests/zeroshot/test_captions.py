import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clipcore
from clipcore.zeroshot.captions import read_captions


@pytest.mark.parametrize(
    "text",
    [
        'file\tcaption\nin/a.jpg\t"Hi", a cat says\n',
        '\ufeffMy photos\t\r\n\r\nCaption\tFILE\r\n"""Hi"", a cat says"\tin\\a.jpg\r\n\t\r\n',
        'id;file;caption;\n1;in/a.jpg;"""Hi"", a cat says";',
        '"file", "caption"\n"in/a.jpg", """Hi"", a cat says"',
        '"size, kB",file,caption\n12,in/a.jpg,"""Hi"", a cat says"',
        '```csv\nfile,caption\nin/a.jpg,"""Hi"", a cat says"\n```',
    ],
)
def test_a_captions_file_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "captions").write_bytes(text.encode())
    assert read_captions(tmp_path / "captions") == [(tmp_path / "in/a.jpg", '"Hi", a cat says')]


def test_an_unquoted_comma_stays_in_a_last_caption(tmp_path):
    (tmp_path / "captions").write_text("file,caption\na.jpg,a cat, asleep")
    assert read_captions(tmp_path / "captions")[0][1] == "a cat, asleep"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.jpg,a cat", "header row"),
        ("file,caption\n", "no captions"),
        ("file,caption\na.jpg,a cat\nb.jpg,", "line 3 has no caption"),
        ('file,caption\na.jpg,"a cat\nb.jpg,a dog', "quotes"),
        ("caption,file\na cat, asleep,a.jpg", "line 2 has too many"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    (tmp_path / "captions").write_text(text)
    with pytest.raises(clipcore.ClipError, match=cause):
        read_captions(tmp_path / "captions")


@given(
    st.lists(st.text('ab ,;"猫').map(str.strip).filter(bool), min_size=1), st.sampled_from(",;\t")
)
def test_what_a_spreadsheet_writes_comes_back(tmp_path_factory, captions, separator):
    path = tmp_path_factory.getbasetemp() / "captions.csv"
    with path.open("w", newline="", encoding="utf-8") as stream:
        rows = [("file", "caption"), *(("a.jpg", caption) for caption in captions)]
        csv.writer(stream, delimiter=separator).writerows(rows)
    assert [caption for _, caption in read_captions(path)] == captions
