"""A real etcd, API server and controller manager on loopback. No Pod ever runs."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.commands import program

THRIFTY_GO = {"GOGC": "400", "GOMEMLIMIT": "800MiB"}
"""Go's collector would take a quarter of the API server's time."""


@dataclass(frozen=True)
class ControlPlane:
    folder: Path
    url: str
    token: str

    @property
    def kubeconfig(self):
        return self.folder / "kubeconfig"

    @property
    def certificate(self):
        return self.folder / "pki" / "apiserver.crt"

    def kubectl(self, *arguments, stdin=None, check=True):
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'cache'}"]
        done = subprocess.run(
            [program("kubectl"), *own, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def wait_for(self, *arguments):
        deadline = time.monotonic() + 180
        while self.kubectl(*arguments, "--request-timeout=5s", check=False).returncode:
            assert time.monotonic() < deadline, f"no answer; the logs are in {self.folder}"
            time.sleep(0.3)


@contextlib.contextmanager
def control_plane(folder, controller_flags=(), server_flags=()):
    """Start one with its state in `folder`. With controller_flags=None, no controller manager."""
    client, peer, api = _free_ports(3)
    plane = ControlPlane(Path(folder), f"https://127.0.0.1:{api}", secrets.token_hex(16))
    key = _write_credentials(plane)
    store, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    with contextlib.ExitStack() as running:

        def start(name, flags, more=()):
            command = [program(name), *(f"--{k}={v}" for k, v in flags.items()), *more]
            log = running.enter_context(open(plane.folder / f"{name}.log", "wb"))
            process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | THRIFTY_GO)
            running.enter_context(process)
            running.callback(process.kill)

        start(
            "etcd",
            {
                "data-dir": plane.folder / "store",
                "listen-client-urls": store,
                "advertise-client-urls": store,
                "listen-peer-urls": peers,
                "initial-advertise-peer-urls": peers,
                "initial-cluster": f"default={peers}",
                "unsafe-no-fsync": "true",
            },
        )
        start(
            "kube-apiserver",
            {
                "etcd-servers": store,
                "cert-dir": plane.certificate.parent,
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "secure-port": api,
                "endpoint-reconciler-type": "none",
                "service-cluster-ip-range": "10.96.0.0/16",
                "service-account-issuer": plane.url,
                "service-account-key-file": key,
                "service-account-signing-key-file": key,
                "token-auth-file": plane.folder / "users.csv",
                "authorization-mode": "RBAC",
                "allow-privileged": "true",
            },
            server_flags,
        )
        plane.wait_for("get", "--raw=/readyz")
        if controller_flags is not None:
            flags = {
                "kubeconfig": plane.kubeconfig,
                "bind-address": "127.0.0.1",
                "secure-port": 0,
                "leader-elect": "false",
                "flex-volume-plugin-dir": plane.folder / "plugins",
            }
            start("kube-controller-manager", flags, controller_flags)
            plane.wait_for("get", "serviceaccount/default", "--namespace=default")
        yield plane


def _free_ports(count):
    with contextlib.ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def _write_credentials(plane):
    key = plane.folder / "signing.key"
    subprocess.run([program("openssl"), "genrsa", "-out", key], check=True, capture_output=True)
    (plane.folder / "users.csv").write_text(f"{plane.token},tester,tester,system:masters\n")
    cluster = {"server": plane.url, "certificate-authority": str(plane.certificate)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": plane.token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    plane.kubeconfig.write_text(json.dumps(config))
    return key
