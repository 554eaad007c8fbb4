import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import clipcore
from clipcore.checkpoints import hub as hub_cache
from clipcore.checkpoints import owned
from clipcore.checkpoints.download import Download
from clipcore.errors import Cancelled
from tests.support import checkpoints, photos
from tests.support.hub import NAME


def test_a_download_reports_its_bytes_and_happens_once(hub):
    heard = []
    clipcore.load(NAME, progress=heard.append)
    assert heard[0].done == 0
    assert heard[-1].done == heard[0].total > len(hub.files["model.safetensors"])
    hub.requests.clear()
    clipcore.load(NAME).encode_texts(["cat"])
    assert hub.requests == []


def test_shards_are_downloaded_and_a_second_format_is_not(hub, tmp_path):
    checkpoints.write_clip(tmp_path / "sharded", max_shard_size="100KB")
    hub.files = {path.name: path.read_bytes() for path in (tmp_path / "sharded").iterdir()}
    hub.files["pytorch_model.bin"] = b"the same weights again"
    assert clipcore.load(NAME).info.dim == 24
    assert not any(path.endswith(".bin") for path in hub.requests)


def test_a_stalled_download_is_cancelled_cleanly_and_can_be_tried_again(hub):
    hub.flowing.clear()
    download = Download(NAME)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(download.run)
        assert hub.stalled.wait(30)
        download.cancel()
        with pytest.raises(Cancelled):
            running.result(10)
    assert hub_cache.find(NAME) is None
    assert not list(hub.cache.rglob("*.incomplete"))
    hub.flowing.set()
    assert clipcore.load(NAME).info.name == NAME


def test_a_download_cut_short_leaves_no_model_and_can_be_tried_again(hub, monkeypatch):
    handler = hub.RequestHandlerClass
    whole = handler.do_GET

    def cut(self):
        if not self.path.endswith(".safetensors"):
            whole(self)
        elif "Range" in self.headers:
            self.send_error(410)  # Or the client would resume, a second later each time.
        else:
            self.wfile.write(self.do_HEAD()[:50_000])

    monkeypatch.setattr(handler, "do_GET", cut)
    with pytest.raises(clipcore.ClipError, match="Check your connection, then try again"):
        clipcore.load(NAME)
    assert hub_cache.find(NAME) is None
    assert not list(hub.cache.rglob("*.incomplete"))
    monkeypatch.setattr(handler, "do_GET", whole)
    assert clipcore.load(NAME).info.name == NAME


def test_cached_weights_cut_short_are_set_aside_and_fetched_again(hub, caplog):
    weights = Download(NAME).run() / "model.safetensors"
    weights.write_bytes(short := weights.read_bytes()[:-1])
    assert clipcore.load(NAME).info.name == NAME
    [kept] = hub.cache.rglob("*-unreadable-*")
    assert (kept.read_bytes(), weights.read_bytes()) == (short, hub.files[weights.name])
    assert str(kept) in caplog.text


def test_another_kind_of_model_is_refused_before_its_weights(hub):
    hub.files["config.json"] = b'{"model_type": "bert"}'
    with pytest.raises(clipcore.ClipError, match="bert"):
        clipcore.load(NAME)
    assert not any("safetensors" in path for path in hub.requests)


def test_an_unknown_name_and_a_dead_connection_are_told_apart(hub):
    with pytest.raises(clipcore.ClipError, match="has no model example/other"):
        clipcore.load("example/other")
    hub.shutdown()
    hub.server_close()
    with pytest.raises(clipcore.ClipError, match="Check your connection"):
        clipcore.load(NAME)


@pytest.mark.parametrize("name", ["/no/such/folder", "./models/mine", "~/mine", "mine", ""])
def test_a_mistyped_folder_is_never_sent_to_the_hub(hub, name):
    with pytest.raises(clipcore.ClipError, match="no folder"):
        clipcore.load(name)
    assert hub.requests == []


def test_only_a_model_that_we_downloaded_is_deleted(hub):
    fetch = f"import huggingface_hub as h; h.hf_hub_download('{NAME}', 'model.safetensors')"
    subprocess.run([sys.executable, "-c", fetch], check=True)
    clipcore.load(NAME)
    assert owned.names() == []
    with pytest.raises(clipcore.ClipError, match="did not download"):
        owned.delete(NAME)
    assert hub_cache.find(NAME)


def test_with_the_model_on_disk_nothing_connects_and_transformers_is_not_imported(model):
    script = f"""
import sys
sys.addaudithook(lambda event, args: event.startswith("socket.") and print(event))
import clipcore
assert "torch" not in sys.modules
[result] = clipcore.Classifier("cat, dog").classify(clipcore.load(), [{str(photos.CAT)!r}])
print(result.label, "transformers" in sys.modules, "PySide6" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"cat False False\n"
