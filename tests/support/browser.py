"""Headless Chromium, driven over pipes by its DevTools protocol. It opens no port and finds no host."""

import json
import os
import select
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from support.needs import require
from support.process import Process
from support.waiting import DEADLINE_SECONDS, wait_until

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
)
_KEY_CODES = {"Backspace": 8, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowRight": 39}


class Browser:
    """One tab. Wherever an element is named, it is the first that a CSS selector finds."""

    def __init__(self, commands: int, answers: int) -> None:
        self.errors: list[str] = []  # of the present page: exceptions, dialogs and errors on its console
        self.requests: list[str] = []  # every URL that it asked for, its own included
        self._commands = commands
        self._answers = answers
        self._unread = b""
        self._last_id = 0
        self._loaded = False
        self._session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", targetId=tab["targetId"], flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method: str, **parameters: object) -> Any:
        """Any method of the protocol."""
        awaited = self._send(method, parameters)
        deadline = time.monotonic() + DEADLINE_SECONDS
        while (message := self._receive(deadline)).get("id") != awaited:
            self._note(message.get("method", ""), message.get("params"))
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, page: Path, width: int = 1280, height: int = 900, dark: bool = False) -> None:
        size = {"width": width, "height": height}
        self.call("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1, mobile=False)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.errors, self.requests, self._loaded = [], [], False
        self.call("Page.navigate", url=page.resolve().as_uri())
        self.wait_for("location.protocol == 'file:' && document.readyState == 'complete'")
        wait_until(lambda: self.evaluate("true") and self._loaded, f"{page} to load")

    def evaluate(self, expression: str) -> Any:
        """The value of a JavaScript expression, as far as JSON can hold it."""
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in reply:
            raise AssertionError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def wait_for(self, expression: str) -> Any:
        return wait_until(lambda: self.evaluate(expression), expression)

    def text(self, selector: str) -> str:
        return str(self.evaluate(f"{_element(selector)}.textContent"))

    def hover(self, selector: str) -> dict[str, float]:
        """Moves the mouse to the middle of an element, and returns that point."""
        point: dict[str, float] = self.evaluate(f"""(element => {{
            element.scrollIntoView({{block: 'center'}});
            const box = element.getBoundingClientRect();
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})({_element(selector)})""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
        return point

    def click(self, selector: str) -> None:
        point = self.hover(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def type(self, text: str) -> None:
        """Into the element that has the focus."""
        self.call("Input.insertText", text=text)

    def press(self, key: str) -> None:
        """A character, or a key by its name in JavaScript: `Escape`."""
        code = _KEY_CODES.get(key, 0)
        text = key if len(key) == 1 else "\r" if key == "Enter" else ""
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def _send(self, method: str, parameters: dict[str, object]) -> int:
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        os.write(self._commands, json.dumps(message).encode() + b"\0")
        return self._last_id

    def _receive(self, deadline: float) -> Any:
        while b"\0" not in self._unread:
            if not select.select([self._answers], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise TimeoutError("waited too long for Chromium")
            self._unread += os.read(self._answers, 1 << 20)
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def _note(self, event: str, details: Any) -> None:
        if event == "Page.loadEventFired":
            self._loaded = True
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif event == "Runtime.exceptionThrown":
            self.errors.append(json.dumps(details["exceptionDetails"]))
        elif event == "Runtime.consoleAPICalled" and details["type"] == "error":
            self.errors.append(json.dumps(details["args"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.errors.append(details["entry"]["text"])
        elif event == "Page.javascriptDialogOpening":
            self.errors.append(f"a dialog: {details['message']}")
            self._send("Page.handleJavaScriptDialog", {"accept": False})


def _element(selector: str) -> str:
    return f"document.querySelector({json.dumps(selector)})"


@contextmanager
def open_browser() -> Iterator[Browser]:
    """Starting takes a second or two, so share one among a file's tests."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    require(program, "chromium is not installed")
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        pipes = []
        for name in ("commands", "answers"):
            os.mkfifo(folder / name)
            pipes.append(os.open(folder / name, os.O_RDWR))
            cleanup.callback(os.close, pipes[-1])
        # Chromium will not start as root with its sandbox.
        flags = [*_FLAGS, f"--user-data-dir={folder}/data", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        launch = ["sh", "-c", 'TMPDIR=$PWD exec "$@" 3<commands 4>answers', "sh", str(program), *flags]
        chromium = cleanup.enter_context(Process(launch, folder))
        try:
            browser = Browser(*pipes)
        except TimeoutError as error:
            raise TimeoutError(f"no answer from {chromium}") from error
        yield browser
