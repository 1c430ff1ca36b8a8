"""A stock Firefox, driven over its Marionette socket. Playwright works only with its own build."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

_PATIENCE = 60  # seconds


def eventually(answer):
    deadline = time.monotonic() + _PATIENCE
    while not (found := answer()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.ask("NewSession")

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def ask(self, command, **given):
        message = json.dumps([0, 1, f"WebDriver:{command}", given]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, answer = self._read()
        assert error is None, error
        return answer

    def value_of(self, selector, field):
        script = "return document.querySelector(arguments[0])?.[arguments[1]]"
        return self.ask("ExecuteScript", script=script, args=[selector, field])["value"] or ""

    def type_into(self, selector, text):
        (element,) = self.ask("FindElement", using="css selector", value=selector)["value"].values()
        self.ask("ElementSendKeys", id=element, text=text)


@contextmanager
def started(profile):
    (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
    process = subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--profile", profile])
    try:
        port = eventually(lambda: "".join(each.read_text() for each in profile.glob("MarionetteActivePort")))
        with socket.create_connection(("127.0.0.1", int(port)), _PATIENCE) as link, link.makefile("rwb") as stream:
            yield Firefox(stream)
    finally:
        process.kill()
        process.wait()
