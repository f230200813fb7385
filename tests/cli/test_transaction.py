"""Killed, out of space or run twice, `build` and `promote` lose nothing."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest

from render.cli.transaction import STAGING
from tests.support.estates import Estate

COMMANDS = {"build": ["build"], "promote": ["promote", "--all", "--to", "live"]}
CALLS = ("write", "rename", "mkdir", "rmdir", "unlink")


@pytest.fixture(params=COMMANDS)
def change(request, estate, tmp_path):
    """A command that will add, change and remove files; and the files before and after it."""
    estate.platform("environments: {dev: {namespaceSuffix: -dev}, live: {promoteFrom: dev}}")
    estate.project("a").project("b").ok(*COMMANDS["promote"])
    shutil.rmtree(estate.root / "projects/b")
    estate.project("a", "owner: o\nsecrets: {s: {filled: true}}").write({"rendered/mine.txt": "!"})
    done = Estate(shutil.copytree(estate.root, tmp_path / "done"))
    done.ok(*COMMANDS[request.param])
    return COMMANDS[request.param], estate.files(), done.files()


def trip(patch, after, action):
    """Make the call that changes the disk for the `after`th time do `action` in its place."""
    count = itertools.count()

    def tripping(real):
        return lambda *a, **k: action() if next(count) == after else real(*a, **k)

    for name in CALLS:
        patch.setattr(os, name, tripping(getattr(os, name)))
    return count


def outside_staging(estate):
    return {name: data for name, data in estate.files().items() if not name.startswith(STAGING)}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_killed_at_any_step(change, tmp_path):
    command, before, after = change
    for step in itertools.count():
        estate = Estate(tmp_path / str(step)).write(before)
        if not (child := os.fork()):
            try:
                trip(pytest.MonkeyPatch(), step, lambda: os._exit(9))
                estate.run(*command)
            finally:
                os._exit(0)
        was_killed = os.waitpid(child, 0)[1] != 0
        left = outside_staging(estate)
        assert all(data in (before.get(name), after.get(name)) for name, data in left.items())
        assert left == after or estate.run("build", "--check").status == 1
        estate.ok(*command)
        assert estate.files() == after
        if not was_killed:
            break
    assert step > 20


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_fails_at_any_step(change, tmp_path, code):
    command, before, after = change

    def fail():
        raise OSError(code, os.strerror(code))

    refusals = 0
    for step in itertools.count(0, 1 if code == errno.ENOSPC else 7):
        estate = Estate(tmp_path / str(step)).write(before)
        with pytest.MonkeyPatch.context() as patch:
            calls = trip(patch, step, fail)
            result = estate.run(*command)
        if result.status:
            refusals += 1
            assert f"cannot write: {os.strerror(code)}" in result.err
            assert (result.status, estate.files()) == (2, before)
        else:
            assert outside_staging(estate) == after
        if next(calls) <= step:
            break
    assert refusals > 2


def test_run_several_times_at_once(change, estate):
    command, _, after = change
    line = [sys.executable, "-m", "render", *command]
    runs = [subprocess.Popen(line, cwd=estate.root, stderr=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert estate.files() == after


@pytest.mark.parametrize("path", ["../victim", "projects/app/project.yaml", "pins/../../victim"])
def test_a_journal_from_a_checkout_reaches_no_other_file(estate, tmp_path, path):
    (tmp_path / "victim").write_text("safe")
    estate.project("app").write({f"{STAGING}/journal": json.dumps([path])})
    assert "journal is damaged" in estate.errors()
    assert (tmp_path / "victim").exists()
