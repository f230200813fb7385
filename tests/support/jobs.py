"""Run a rendered Job's containers on this machine, with folders for its volumes.

Run as root, each container gets its Pod's user and groups, and fsGroup acts as under a kubelet.
Where BusyBox is installed, it is all that the containers have beside restic, as in restic's image.
"""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support.commands import program, write_files
from tests.support.estates import objects_in, pod
from tests.support.released import DATA

IS_ROOT = os.geteuid() == 0
# The real restic, made to record another host name in every Pod. With $QUICK, a new repository
# is a copy of that one, which has no password and opens at once.
_RESTIC = """#!/bin/sh
case " $* " in *" backup "*) set -- "$@" --host "$POD" ;; esac
if [ -n "$QUICK" ]; then
  unset RESTIC_PASSWORD
  case " $* " in *" init "*) exec cp -R "$QUICK" "$RESTIC_REPOSITORY" ;; esac
  set -- "$@" --insecure-no-password
fi
if [ -e "$0.hook" ]; then . "$0.hook"; fi
exec "$0.real" "$@"
"""
_SLEEP = """#!/bin/sh
echo "$1" >>"$SLEPT"
if [ -e "$0.hook" ]; then . "$0.hook"; fi
"""
# $1 is copied to a file system of $2 bytes, which lasts as long as the container.
_ON_A_SMALL_DISK = """
folder=$1 size=$2; shift 2; cd "$folder"
mount -t tmpfs -o "size=$size" disk "$folder" && cp -R ./. "$folder" || exit 99
"$@"; status=$?
rm -rf ./* && cp -R "$folder/." . && exit $status
"""


def _busybox_applets(folder):
    if not shutil.which("busybox"):
        return None
    folder.mkdir()
    subprocess.run(
        [shutil.copy(shutil.which("busybox"), folder), "--install", "-s", folder], check=True
    )
    return str(folder)


class Node:
    def __init__(self, root):
        self.root = root
        self.password = "for-the-test"
        self.disks = {}
        """The size of each claim that has one."""
        self.is_quick = True
        self.objects = {}
        """The tree, for its ConfigMaps."""
        self._runs = 0
        self._tools = write_files(root / "bin", {"restic": _RESTIC, "sleep": _SLEEP})
        shutil.copy(program("restic"), self._tools / "restic.real")
        self.slept = write_files(root, {"slept": ""}) / "slept"
        (root / "buckets").mkdir()
        for path in (root, root / "buckets", self.slept, *self._tools.iterdir()):
            path.chmod(0o777)
        self._quick = shutil.copytree(DATA / "quick-repository", root / "quick")
        self.path = _busybox_applets(root / "applets") or os.defpath

    def apply(self, estate, folder="rendered"):
        estate.ok("build")
        self.objects = objects_in(estate.root / folder)
        return self.objects

    def install(self, tool, output):
        """Add a program that prints these bytes."""
        write_files(self._tools, {tool: b'#!/bin/sh\ncat "$0.out"\n', f"{tool}.out": output})
        (self._tools / tool).chmod(0o755)

    def hook(self, tool, script):
        """Run shell code before each call of restic or sleep. It sees their arguments."""
        write_files(self._tools, {f"{tool}.hook": script})

    def lose_cluster(self):
        shutil.rmtree(self.root / "claims")

    def claim(self, name):
        folder = self.root / "claims" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def write(self, claim, files, user=65532):
        """As a workload of that user would."""
        folder = write_files(self.claim(claim), files)
        for path in (folder, *folder.rglob("*")) if IS_ROOT and not self.disks else ():
            os.chown(path, user, user)
        return folder

    def seed(self, claim):
        """Give the claim's backup an empty repository that opens quickly."""
        shutil.copytree(DATA / "quick-repository", self.claim(f"{claim}-backup") / "restic")

    def repository(self, address):
        """A folder that stands for a bucket."""
        return self.root / "buckets" / re.sub(r"\W", "-", address)

    def restic(self, claim, *arguments):
        """The command line for the repository on a backup claim."""
        flags = ["--no-cache", "--insecure-no-password"]
        repository = self.claim(f"{claim}-backup") / "restic"
        return [self._tools / "restic.real", *flags, "-r", repository, *arguments]

    def start(self, claim, *arguments):
        """Another restic on a backup claim, as the default user."""
        self.write(f"{claim}-backup", {})
        identity = {"user": 65532, "group": 65532} if IS_ROOT else {}
        return subprocess.Popen(self.restic(claim, *arguments), stdin=subprocess.PIPE, **identity)

    def snapshots(self, claim, tag="", address=None):
        command = self.restic(claim, "snapshots", "--json", "--no-lock", "--tag", tag)
        if address:
            command += ["-r", self.repository(address)]
        listed = subprocess.run(command, capture_output=True, check=True)
        return [snapshot["short_id"] for snapshot in json.loads(listed.stdout)]

    def files(self, claim, snapshot):
        command = self.restic(claim, "ls", "--quiet", "--no-lock", snapshot)
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()

    def limit(self, claim, size):
        """Needs a user namespace, in which the container cannot be another user."""
        if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
            pytest.skip("a small file system needs user namespaces")
        self.disks[claim] = size

    def run(self, job, only=None):
        """As the kubelet would: no container starts unless every init container succeeds."""
        self._runs += 1
        spec = pod(job)
        volumes = {volume["name"]: self._volume(volume, spec) for volume in spec["volumes"]}
        self.log = ""
        if not all(self._run(c, spec, volumes) for c in spec.get("initContainers", ())):
            return False
        chosen = [c for c in spec["containers"] if only in (None, c["name"])]
        return all([self._run(container, spec, volumes) for container in chosen])  # noqa: C419

    def _volume(self, volume, spec):
        if not (source := volume.get("persistentVolumeClaim")):
            folder = self.root / f"pod-{self._runs}" / volume["name"]
            folder.mkdir(parents=True)
            folder.chmod(0o777)
            if name := volume.get("configMap", {}).get("name"):
                write_files(folder, self._config(name))
            return folder
        folder, group = self.claim(source["claimName"]), spec["securityContext"].get("fsGroup")
        is_set = folder.stat().st_gid == group and folder.stat().st_mode & 0o2770 == 0o2770
        if IS_ROOT and not self.disks and group and not source.get("readOnly") and not is_set:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, -1, group)
                path.chmod(path.stat().st_mode | (0o2770 if path.is_dir() else 0o660))
        return folder

    def _config(self, name):
        maps = (body for body in self.objects.values() if body["kind"] == "ConfigMap")
        data = next(body["data"] for body in maps if body["metadata"]["name"] == name)
        return {key: text.encode() for key, text in data.items()}

    def _run(self, container, spec, volumes):
        def local(text):
            for mount in container["volumeMounts"]:
                if (text + "/").startswith(mount["mountPath"] + "/"):
                    return str(volumes[mount["name"]]) + text.removeprefix(mount["mountPath"])
            return str(self.repository(text)) if text.startswith("s3:") else text

        environment = {
            "PATH": f"{self._tools}{os.pathsep}{self.path}",
            "QUICK": str(self._quick) if self.is_quick else "",
            "RESTIC_HOST": f"pod-{self._runs}",
            "POD": f"pod-{self._runs}",
            "SLEPT": str(self.slept),
            **({"RESTIC_PASSWORD": self.password} if "envFrom" in container else {}),
            **{v["name"]: local(v.get("value", "")) for v in container.get("env", ())},
        }
        command, identity = [local(word) for word in container["command"]], {}
        for claim, size in self.disks.items():
            disk = ["sh", "-c", _ON_A_SMALL_DISK, "sh", self.claim(claim), str(size)]
            command = ["unshare", "-rm", *disk, *command]
        if IS_ROOT and not self.disks:
            context = spec["securityContext"]
            groups = [*context.get("supplementalGroups", ()), context.get("fsGroup")]
            identity = {
                "user": context["runAsUser"],
                "group": context["runAsGroup"],
                "extra_groups": [*filter(None, groups)],
            }
        done = subprocess.run(
            command,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
            start_new_session=True,
            **identity,
        )
        self.log += done.stdout + done.stderr
        self.status = done.returncode
        return done.returncode == 0
