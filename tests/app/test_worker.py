import queue
import threading

import pytest

from app.state.worker import Worker, once
from clipcore.errors import ClipError


@pytest.fixture
def posted():
    return queue.Queue()


@pytest.fixture
def worker(posted):
    worker = Worker("test", posted.put)
    yield worker
    worker.stop()
    worker.join()


def deliver(worker, posted, kind):
    while worker.has(kind):
        posted.get(timeout=10)()


def test_an_answer_that_was_replaced_on_its_way_is_not_delivered(worker, posted):
    results, answered = [], threading.Event()

    def old():
        yield "old"
        answered.set()

    worker.submit("label", old(), results.append)
    assert answered.wait(10)
    worker.submit("label", once(lambda: "new"), results.append)
    deliver(worker, posted, "label")
    assert results == ["new"]


def test_an_urgent_job_runs_between_the_steps_of_another(worker, posted):
    results, started, submitted = [], threading.Event(), threading.Event()

    def images():
        started.set()
        submitted.wait(10)
        yield from ("image 1", "image 2")

    worker.submit("images", images(), results.append)
    assert started.wait(10)
    worker.submit("label", once(lambda: "label"), results.append, priority=1)
    submitted.set()
    deliver(worker, posted, "images")
    assert results == ["image 1", "label", "image 2"]


@pytest.mark.parametrize("error", [ClipError("no luck"), KeyError("no luck")])
def test_an_error_is_delivered_and_the_worker_goes_on(worker, posted, error):
    def fail():
        raise error

    heard = []
    worker.submit("a", once(fail), on_error=heard.append)
    worker.submit("b", once(lambda: "fine"), heard.append)
    deliver(worker, posted, "b")
    assert "no luck" in heard[0]
    assert heard[1] == "fine"
