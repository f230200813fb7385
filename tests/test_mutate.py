"""`make mutants` must be able to fail."""

import os
import subprocess
import sys

import pytest

from tests.support.commands import ROOT, write_files

SOURCE = """\
KINDS = ("claim", "volume")


def is_lost(kind, is_marked):
    return kind in KINDS and not is_marked
"""
TESTS = """\
from source import is_lost

runs = []


def test_a_claim():
    assert (is_lost("claim", False), is_lost("pod", False)) == (True, False)


def test_that_fails_from_its_third_run_on():
    runs.append(is_lost("claim", True))
    assert len(runs) < 3
"""
VOLUME = "(module), left out: 'volume'"
MARKED = "is_lost, always True: not is_marked"


def mutate(folder, *harmless):
    listing = "source.py: {a reason: [" + ", ".join(f'"{name}"' for name in harmless) + "]}"
    write_files(folder, {"source.py": SOURCE, "test_it.py": TESTS, "harmless.yaml": listing})
    command = ["-m", "scripts.mutate", "source.py", "--harmless", "harmless.yaml", "--", "."]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, *command], cwd=folder, env=environment, capture_output=True, text=True
    )
    return done.returncode, [line for line in done.stdout.splitlines() if line.startswith("source")]


def test_a_mutant_survives_unless_a_test_fails_only_with_it(tmp_path):
    assert mutate(tmp_path) == (1, [f"source.py:1: {VOLUME}", f"source.py:5: {MARKED}"])


@pytest.mark.parametrize(("more", "status"), [((), 0), (["(module), left out: 'claim'"], 1)])
def test_the_list_of_harmless_mutants_must_be_exact(tmp_path, more, status):
    found, lines = mutate(tmp_path, VOLUME, MARKED, *more)
    assert (found, len(lines)) == (status, len(more))
