"""Works the real program's window from a script, for tests that need a process of their own."""

import time

from PySide6.QtTest import QTest

from app.main import start
from tests.support.user import User


class ScriptedUser(User):
    def __init__(self, *arguments):
        super().__init__(start(list(map(str, arguments))), None)
        self.notices = []
        self.desk.noticed.connect(self.notices.append)

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, (self.notices, self.banner)
            QTest.qWait(5)
            time.sleep(0.005)

    def told(self, *words):
        return any(all(word in notice for word in words) for notice in self.notices)
