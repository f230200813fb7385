"""Run a rendered Job's containers on this machine, with folders for its volumes."""

import os
import re
import subprocess

from tests.support.commands import program, write_files
from tests.support.estates import pod

PASSWORD = {"RESTIC_PASSWORD": "for-the-test"}
# The real restic, made to record another host name in every Pod.
_RESTIC = """#!/bin/sh
case " $* " in *" backup "*) set -- "$@" --host "$POD" ;; esac
exec "{}" "$@"
"""


class Node:
    def __init__(self, root):
        self.root = root
        self._runs = 0
        self._tools = write_files(root / "bin", {"restic": _RESTIC.format(program("restic"))})
        (self._tools / "restic").chmod(0o755)

    def claim(self, name):
        folder = self.root / "claims" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def repository(self, address):
        """A folder that stands for a bucket."""
        return self.root / "buckets" / re.sub(r"\W", "-", address)

    def run(self, job, only=None):
        """As the kubelet would: no container starts unless every init container succeeds."""
        self._runs += 1
        spec = pod(job)
        volumes = {volume["name"]: self._folder(volume) for volume in spec["volumes"]}
        self.log = ""
        if not all(self._run(c, volumes) for c in spec.get("initContainers", ())):
            return False
        chosen = [c for c in spec["containers"] if only in (None, c["name"])]
        return all([self._run(container, volumes) for container in chosen])  # noqa: C419

    def _folder(self, volume):
        if "persistentVolumeClaim" in volume:
            return self.claim(volume["persistentVolumeClaim"]["claimName"])
        folder = self.root / f"pod-{self._runs}" / volume["name"]
        folder.mkdir(parents=True)
        return folder

    def _run(self, container, volumes):
        def local(text):
            for mount in container["volumeMounts"]:
                if (text + "/").startswith(mount["mountPath"] + "/"):
                    return str(volumes[mount["name"]]) + text.removeprefix(mount["mountPath"])
            return str(self.repository(text)) if text.startswith("s3:") else text

        environment = {
            "PATH": f"{self._tools}{os.pathsep}{os.defpath}",
            "RESTIC_HOST": f"pod-{self._runs}",
            "POD": f"pod-{self._runs}",
            **(PASSWORD if "envFrom" in container else {}),
            **{v["name"]: local(v.get("value", "")) for v in container.get("env", ())},
        }
        command = [local(word) for word in container["command"]]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        self.log += done.stdout + done.stderr
        return done.returncode == 0
