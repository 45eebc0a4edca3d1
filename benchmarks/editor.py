"""Measures the language server through the real protocol, against pyflakes on the same file.

python benchmarks/editor.py [--edits 300] [--memory-edits 5000] [FILE]
"""

import argparse
import json
import queue
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from irlint.lsp.session import DEBOUNCE

HEADER = "import tilelang\nimport tilelang.language as T\n"
KERNEL = '''

@tilelang.jit(out_idx=[-1])
def matmul_{n}(M, N, K, block_M, block_N, block_K, threads=128, dtype="float16"):
    """A tiled product with a bias and an activation."""
    accum_dtype = "float32"

    @T.prim_func
    def main(
        A: T.Tensor((M, K), dtype),
        B: T.Tensor((K, N), dtype),
        bias: T.Tensor((N,), dtype),
        C: T.Tensor((M, N), dtype),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads=threads) as (bx, by):
            A_shared = T.alloc_shared((block_M, block_K), dtype)
            B_shared = T.alloc_shared((block_K, block_N), dtype)
            C_local = T.alloc_fragment((block_M, block_N), accum_dtype)
            T.clear(C_local)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=2):
                T.copy(A[by * block_M, k * block_K], A_shared)
                T.copy(B[k * block_K, bx * block_N], B_shared)
                T.gemm(A_shared, B_shared, C_local)
            for i, j in T.Parallel(block_M, block_N):
                C_local[i, j] = T.max(C_local[i, j] + bias[bx * block_N + j], 0)
            T.copy(C_local, C[by * block_M, bx * block_N])

    return main


def build_{n}():
    return matmul_{n}({n} * 256, 1024, 1024, 128, 64, 32, threads={threads})
'''


def kernel_file(count):
    """Kernels of 32 lines, the first of them at fault."""
    threads = {n: 96 if n == 1 else 128 for n in range(1, count + 1)}
    kernels = "".join(KERNEL.format(n=n, threads=own) for n, own in threads.items())
    return HEADER + kernels + "\n\nkernels = [" + ", ".join(f"build_{n}()" for n in threads) + "]\n"


class Editor:
    """Types in the middle of one file, and asks for hints and lenses as a real editor does."""

    def __init__(self, path, **settings):
        command = [sys.executable, "-m", "irlint", "server"]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.process = psutil.Process(self.server.pid)
        self.inbox = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        self.document, self.version, self.checks = {"uri": path.as_uri()}, 0, 0
        text = path.read_text()
        lines = text.split("\n")
        self.line = next(n for n in range(len(lines) // 2, len(lines)) if not lines[n])
        self.typed = ""
        self.request(
            "initialize", capabilities={}, trace="messages", initializationOptions=settings
        )
        item = {**self.document, "languageId": "python", "version": 0, "text": text}
        self.send("textDocument/didOpen", {"textDocument": item})
        self.findings = len(self.diagnostics())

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
        self.send(method, params, id=method)
        return self._wait(lambda message: message.get("id") == method)["result"]

    def edit(self):
        """Every text is new, so no cache of whole files can answer."""
        self.version += 1
        ends = [{"line": self.line, "character": n} for n in (0, len(self.typed))]
        self.typed = f"# {self.version}"
        change = {"range": {"start": ends[0], "end": ends[1]}, "text": self.typed}
        document = {**self.document, "version": self.version}
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    def diagnostics(self):
        message = self._wait(lambda m: m.get("params", {}).get("version") == self.version)
        return message["params"]["diagnostics"]

    def logged(self):
        return self._wait(lambda m: m.get("method") == "window/logMessage")["params"]["message"]

    def notes(self):
        screen = {"start": {"line": 0, "character": 0}, "end": {"line": 60, "character": 0}}
        self.request("textDocument/inlayHint", textDocument=self.document, range=screen)
        return self.request("textDocument/codeLens", textDocument=self.document)

    def cpu(self):
        return sum(self.process.cpu_times()[:2])

    def _wait(self, wanted):
        while not wanted(message := self.inbox.get(timeout=120)):
            self.checks += message.get("method") == "$/logTrace"
        return message

    def _read(self):
        stream = self.server.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            self.inbox.put(json.loads(stream.read(int(header.split()[1]))))


def run_pyflakes(path):
    """Wall and CPU seconds of the whole process."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-m", "pyflakes", path], capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def latency(editor, path, edits):
    waits, costs, pyflakes = [], [], []
    for index in range(edits):
        before, start = editor.cpu(), time.perf_counter()
        editor.edit()
        editor.diagnostics()
        waits.append(time.perf_counter() - start - DEBOUNCE)
        costs.append(editor.cpu() - before)
        editor.notes()
        if index % 10 == 0:
            pyflakes.append(run_pyflakes(path))
    print(f"edit to diagnostics, beyond a debounce of {DEBOUNCE * 1000:.0f} ms (goal: ratio <= 1)")
    # On a busy machine, only the CPU time means much.
    for clock, ours, theirs in zip(
        ("wall", "CPU"), (waits, costs), zip(*pyflakes, strict=True), strict=True
    ):
        middle, p95 = statistics.median(ours), statistics.quantiles(ours, n=20)[-1]
        anchor = statistics.median(theirs)
        print(
            f"  {clock}: median {middle * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms; "
            f"pyflakes {anchor * 1000:.0f} ms; ratio of p95 to pyflakes {p95 / anchor:.2f}"
        )


def burst(editor):
    checks, cpu = editor.checks, editor.cpu()
    for _ in range(200):
        editor.edit()
    editor.diagnostics()
    cpu = editor.cpu() - cpu
    print(f"a burst of 200 edits: analyses {editor.checks - checks}, CPU {cpu * 1000:.0f} ms")


def memory(editor, edits):
    sizes, step = [], max(edits // 5, 1)
    for index in range(edits + 1):
        editor.edit()
        editor.diagnostics()
        editor.notes()
        if index % step == 0:
            sizes.append(f"{editor.process.memory_info().rss / 2**20:.1f}")
    print(f"resident MiB at every {step:,} edits, each analysed: {', '.join(sizes)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", nargs="?", type=Path, help="default: a generated file of kernels")
    parser.add_argument("--edits", type=int, default=300)
    parser.add_argument("--memory-edits", type=int, default=5000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernels.py")
        config = 'target = "sm_80"\ntoolchain = { tilelang = "0.1.16" }\n'
        path.with_name("irlint.toml").write_text(config)
        if arguments.edits:
            path.write_text(
                text := arguments.file.read_text() if arguments.file else kernel_file(16)
            )
            with Editor(path) as editor:
                lines, lenses = len(text.splitlines()), len(editor.notes())
                print(f"lines {lines}, findings {editor.findings}, lenses {lenses}")
                latency(editor, path, arguments.edits)
                burst(editor)
        if arguments.memory_edits:
            path.write_text(kernel_file(1))  # a leak shows as well, in a tenth of the time
            with Editor(path) as editor:
                memory(editor, arguments.memory_edits)


if __name__ == "__main__":
    main()
