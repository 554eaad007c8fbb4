import clipcore
from tests.support import shapes
from tests.support.user import CONTROL, Key, files


def test_a_trained_model_classifies_and_searches_with_vectors_of_its_own(tiny_user, tmp_path):
    user, out = tiny_user, tmp_path / "circles"
    data = shapes.write_folders(tmp_path / "data", 180, shapes=["circle"])
    clipcore.train(data, out, preset="tiny", epochs=12, batch_size=24)
    photos = shapes.write_folders(tmp_path / "photos", 6, seed=1, shapes=["circle"])
    user.press(Key.Key_F, CONTROL)
    user.drop(files(photos))
    user.wait(lambda: user.desk.overview.status.covered == 6)

    user.load(out)
    user.wait(lambda: user.desk.settings.model == str(out))
    user.press(Key.Key_F, CONTROL)
    page, search = user.window.library, user.desk.search
    user.wait(lambda: user.desk.overview.status.covered == 6)
    user.type("blue circle")
    user.wait(lambda: search.answer and search.answer.query.text == "blue circle")
    user.wait(lambda: len(search.answer.results.ids) == 6)
    if not search.answer.results.matches:
        user.click(page.nearest)
    user.wait(lambda: page.grid.cells.count and page.grid.tile(0).name == "2.png")

    user.window.show_page("Classify")
    user.drop(files(photos / "blue circle" / "2.png"))
    user.type("red circle, blue circle,")
    user.wait(lambda: user.bar_labels == ["blue circle", "red circle"])
    assert user.bars[0].probability > 0.9
    assert user.session.ranking.vectors.shape[1] == 32
