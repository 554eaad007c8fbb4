import shutil

from tests.support.archive import put
from tests.support.command_line import clipcore, objects
from tests.support.photos import CAT, ROCKET


def test_index_search_and_status_with_a_drive_that_goes_away(model, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    cat, _ = (shutil.copy(photo, drive) for photo in (CAT, ROCKET))
    (drive / "notes.txt").write_text("notes")
    as_json = ("--format", "json")
    assert objects(clipcore("index", drive, *as_json)) == [
        {"added": 2, "moved": 0, "removed": 0, "unchanged": 0, "skipped": 1, "encoded": 2}
    ]
    drive.rename(tmp_path / "away")
    [hit] = objects(clipcore("search", "cat", *as_json))
    assert (hit["path"], hit["match"], hit["online"]) == (cat, True, False)
    assert [
        hit["match"] for hit in objects(clipcore("search", "--like", CAT, "--all", *as_json))
    ] == [True, False]
    nothing = clipcore("search", "heron", "--not", "people", "--in", drive)
    assert (nothing.returncode, nothing.stdout, "No matches" in nothing.stderr) == (0, "", True)

    [status] = objects(clipcore("status", *as_json))
    assert (status["photos"], status["pending"], status["folders"][0]["online"]) == (2, 0, False)
    assert [file["path"] for file in status["skipped"]] == [str(drive / "notes.txt")]
    assert clipcore("relocate", drive, tmp_path / "away").returncode == 0
    assert objects(clipcore("index", *as_json))[0]["unchanged"] == 2
    assert objects(clipcore("forget", tmp_path / "away", *as_json)) == [{"erased": 2}]


def test_a_mistyped_folder_fails_without_stopping_the_others(tiny_folder, tmp_path):
    folder = put(tmp_path / "good" / "a.jpg", 0).parent
    run = clipcore("index", tmp_path / "typo", folder, "--model", tiny_folder, "--format", "json")
    assert (run.returncode, objects(run)[0]["added"], "typo" in run.stderr) == (1, 1, True)
