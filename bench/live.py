"""`render diff` with and without `--live`, against a real API server on loopback."""

import os
from statistics import median
from unittest import mock

import yaml

from bench.timing import RENDER, commit_all, print_heading, print_row, timed, write_files
from tests.support.live import bootstrapped, settled, volume
from tests.support.live_plane import live_plane
from tests.support.trees import ENTRY, MARK, claim, config, flux, namespace

_COMMANDS = ([RENDER, "diff", "HEAD"], [RENDER, "diff", "HEAD", "--live", "least"])


def run(root, sizes, runs):
    print_heading("Kustomizations", "PVCs", "Volumes", "`diff`", "with `--live`", "Ratio", "In CPU")
    for size in sizes or [1000]:
        for volumes, samples in measure(root / str(size), size, runs or 7):
            was, now = (median(one.seconds for one in side) for side in samples)
            was_cpu, now_cpu = (median(one.cpu_seconds for one in side) for side in samples)
            counts = (f"{count:,}" for count in (size, 2 * size, volumes))
            ratios = f"{now / was:.2f}", f"{now_cpu / was_cpu:.2f}"
            print_row(*counts, f"{was:.2f} s", f"{now:.2f} s", *ratios)


def measure(folder, size, runs):
    """Time a change to one ConfigMap, before and after each claim has a volume."""
    repository, state = folder / "repository", folder / "plane"
    state.mkdir(parents=True)
    tree = {ENTRY: [flux(f"app{n}") for n in range(size)]}
    tree |= {f"app{n}": _app(f"app{n}", "1") for n in range(size)}
    objects = {k: v for k, v in settled(bootstrapped(tree)).items() if v["kind"] != "ConfigMap"}
    claims = (name.split("/")[1:] for name in objects if name.startswith("PersistentVolumeClaim/"))
    volumes = {(ns, own): volume(f"{ns}-{own}", own, "Delete", ns) for ns, own in claims}
    write_files(repository, bootstrapped(tree) | _as_yaml(tree))
    commit_all(repository)
    write_files(repository, _as_yaml({"app0": _app("app0", "2")}))
    with live_plane(state) as plane:
        own = {"KUBECONFIG": str(plane.kubeconfig), "KUBECACHEDIR": str(state / "cache")}
        for count, more in ((0, objects), (len(volumes), volumes)):
            plane.fill(more)
            with mock.patch.dict(os.environ, own):
                turns = [[timed(command, repository) for command in _COMMANDS] for _ in range(runs)]
            yield count, list(zip(*turns, strict=True))


def _app(name, value):
    claims = (claim(own, MARK, namespace=name) for own in ("data", "logs"))
    return [namespace(name, MARK), config(value=value, namespace=name), *claims]


def _as_yaml(tree):
    return {f"{path}/objects.yaml": yaml.safe_dump_all(bodies) for path, bodies in tree.items()}
