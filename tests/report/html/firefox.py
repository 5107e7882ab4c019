"""Drives a stock Firefox over WebDriver BiDi, which Playwright cannot do."""

import json
import re
import subprocess
from base64 import b64decode
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

A4_CM = {"width": 21.0, "height": 29.7}
OFFLINE_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "app.update.disabledForTesting": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,",
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
}


@contextmanager
def firefox_page(executable, profile):
    lines = (f'user_pref("{key}", {json.dumps(v)});\n' for key, v in OFFLINE_PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--no-remote", "--profile", profile]
    command += ["--remote-debugging-port", "0", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = (re.search(r"listening on (ws://\S+)", line) for line in process.stderr)
            address = next(filter(None, said))[1]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield FirefoxPage(socket)
        finally:
            process.terminate()


class FirefoxPage:
    """The few methods of Playwright's page that the tests for both browsers use."""

    def __init__(self, socket):
        self.trouble = []
        self._socket, self._ids = socket, count()
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def reload(self):
        self._call("browsingContext.reload", context=self._context, wait="complete")

    def go_back(self):
        self._call("browsingContext.traverseHistory", context=self._context, delta=-1)

    def set_viewport_size(self, size):
        self._call("browsingContext.setViewport", context=self._context, viewport=size)

    def evaluate(self, function, argument=None):
        source = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)})))()"
        target = {"context": self._context}
        outcome = self._call("script.evaluate", expression=source, target=target, awaitPromise=True)
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return json.loads(outcome["result"].get("value", "null"))

    def pdf(self, *, format):
        assert format == "A4"
        printed = self._call("browsingContext.print", context=self._context, page=A4_CM)
        return b64decode(printed["data"])

    def _call(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            self.trouble.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
