"""A real sshd and a real two-worker Dask cluster, both on loopback only."""

import datetime
import getpass
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"
SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _end(process):
    process.kill()
    process.wait()


class Sshd:
    def __init__(self, folder):
        self.folder = folder
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        self.port = free_port()
        for name in ("host", "user", "stranger"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name]
            subprocess.run(keygen, check=True)
        (folder / "known_hosts").write_text(f"box {(folder / 'host.pub').read_text()}")
        settings = {
            "ListenAddress": f"{LOOPBACK}:{self.port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": folder / "user.pub",
            "AuthenticationMethods": "publickey",
            "PidFile": "none",
            "StrictModes": "no",
            "SetEnv": f"TMPDIR={self.scratch}",
        }
        (folder / "sshd_config").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # for its privilege separation
        self._process = subprocess.Popen(
            [SSHD, "-D", "-f", folder / "sshd_config", "-E", folder / "log"]
        )
        wait_for(lambda: _listening(self.port), "sshd")

    def settings(self, port=None, key="user", known_hosts="known_hosts"):
        """Those of a runner, which takes everything else from an ssh configuration."""
        path = self.folder / f"ssh_config-{port}-{key}-{known_hosts}"
        path.write_text(
            f"Host box\nHostName {LOOPBACK}\nPort {port or self.port}\nUser {getpass.getuser()}\n"
            f"IdentityFile {self.folder / key}\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"HostKeyAlias box\nUserKnownHostsFile {self.folder / known_hosts}\n"
            "GlobalKnownHostsFile none\nKexAlgorithms curve25519-sha256\n"
        )
        return {"ssh": "box", "ssh-options": ["-F", str(path)], "python": oldest_python()}

    def stop(self):
        _end(self._process)


def oldest_python():
    """The far side need not have a Python that irlint itself runs on."""
    old = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv").glob(
        "versions/3.8*/bin/python"
    )
    return str(next(old, sys.executable))


class DaskCluster:
    """The workers differ, by their own `runners.toml`, in their devices."""

    DEVICES = ("wormhole_b0", "blackhole")

    def __init__(self, folder):
        self.folder = folder
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        self.port = free_port()
        for name in ("cluster", "stranger"):
            _write_certificate(folder, name)
        self._scheduler = self._start("scheduler", "--port", str(self.port), "--protocol", "tls")
        self.workers = {}
        self.revive()

    def settings(self, port=None, certificate="cluster", authority="cluster"):
        return {
            "dask": f"tls://{LOOPBACK}:{port or self.port}",
            "tls-ca": str(self.folder / f"{authority}.pem"),
            "tls-cert": str(self.folder / f"{certificate}.pem"),
            "tls-key": str(self.folder / f"{certificate}.key"),
        }

    def revive(self):
        """Starts the workers that are not running."""
        dead = [d for d in self.DEVICES if d not in self.workers or self.workers[d].poll()]
        for device in dead:
            home = self.folder / device
            (home / "irlint").mkdir(parents=True, exist_ok=True)
            (home / "irlint/runners.toml").write_text(f'[local]\ndevice = "{device}"\n')
            flags = ["--no-nanny", "--nthreads", "1", "--local-directory", str(home)]
            self.workers[device] = self._start("worker", self.settings()["dask"], *flags, home=home)
        for device in dead:
            log = self.folder / device / "log"
            wait_for(lambda log=log: "Registered to" in log.read_text(), "a Dask worker")

    def stop(self):
        for process in (*self.workers.values(), self._scheduler):
            _end(process)

    def _start(self, role, *flags, home=None):
        home = home or self.folder
        pem, key = self.folder / "cluster.pem", self.folder / "cluster.key"
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *flags]
        command += ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
        command += ["--tls-ca-file", pem, "--tls-cert", pem, "--tls-key", key]
        variables = {
            "TMPDIR": str(self.scratch),
            "XDG_CONFIG_HOME": str(home),
            "DASK_TEMPORARY_DIRECTORY": str(home),
            "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "true",
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false",
        }
        with (home / "log").open("w") as log:
            return subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)


def _write_certificate(folder, name):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / f"{name}.key").write_bytes(key.private_bytes(pem, *plain))


class Wire:
    """Carries connections to one of the servers above, until it is cut or goes quiet."""

    def __init__(self, server_port):
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        self._quiet = False
        threading.Thread(target=self._accept, args=(server_port,), daemon=True).start()

    def go_quiet(self):
        """As when a laptop sleeps: neither side is told."""
        self._quiet = True

    def cut(self):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self, server_port):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection((LOOPBACK, server_port))
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self._quiet:
                    sink.sendall(data)
            if not self._quiet:
                sink.shutdown(socket.SHUT_WR)
