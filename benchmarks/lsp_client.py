"""The least editor that can measure the language server. It has one document at a time."""

import json
import queue
import subprocess
import threading
import time
from contextlib import suppress

import psutil
from processes import IRLINT


class Editor:
    def __init__(self, root, **settings):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.server = subprocess.Popen([*IRLINT, "server"], **pipes)
        self.inbox, self.published, self.peak = queue.Queue(), {}, 0
        self.document, self.version, self.text = None, 0, ""
        for task in (self._read, self._watch_memory):
            threading.Thread(target=task, daemon=True).start()
        options = {"initializationOptions": settings, "trace": "messages"}
        self.request("initialize", capabilities={}, rootUri=root.as_uri(), **options)
        self.send("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.stdin.close()
        self.server.wait()

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def request(self, method, **params):
        self.send(method, {"textDocument": self.document, **params}, id=method)
        return self._wait(lambda message: message.get("id") == method)["result"]

    def open(self, path, text=None):
        self.document, self.version = {"uri": path.as_uri()}, self.version + 1
        self.text = path.read_text() if text is None else text
        item = {**self.document, "languageId": "python", "version": self.version, "text": self.text}
        self.send("textDocument/didOpen", {"textDocument": item})

    def close(self):
        self.send("textDocument/didClose", {"textDocument": self.document})

    def change(self, **change):
        self.version += 1
        document = {**self.document, "version": self.version}
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    def edit(self, line, start, end, text):
        start, end = ({"line": line, "character": column} for column in (start, end))
        self.change(range={"start": start, "end": end}, text=text)

    def diagnostics(self):
        if self.published.get("version") != self.version:
            self._wait(lambda message: message.get("params", {}).get("version") == self.version)
        return self.published["diagnostics"]

    def logged(self):
        return self._wait(lambda m: m.get("method") == "window/logMessage")["params"]["message"]

    def workspace_checked(self):
        self._wait(lambda m: m.get("params", {}).get("message") == "checked the workspace")

    def megabytes(self):
        server = psutil.Process(self.server.pid)
        return sum(each.memory_info().rss for each in (server, *server.children())) / 2**20

    def _wait(self, wanted):
        while True:
            message = self.inbox.get(timeout=600)
            if "version" in message.get("params", {}):
                self.published = message["params"]
            if wanted(message):
                return message

    def _read(self):
        stream = self.server.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            self.inbox.put(json.loads(stream.read(int(header.split()[1]))))

    def _watch_memory(self):
        while self.server.poll() is None:
            with suppress(psutil.Error):
                self.peak = max(self.peak, self.megabytes())
            time.sleep(0.5)
