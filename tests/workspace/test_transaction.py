"""Interrupted, killed, out of space or run twice, `build` and `promote` lose nothing."""

import builtins
import errno
import io
import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest

from render.layout import STAGING
from render.workspace.transaction import recover
from tests.support.commands import git
from tests.support.estates import Estate

COMMANDS = {"build": ["build"], "promote": ["promote", "--all", "--to", "live"]}
CALLS = [(os, name) for name in ("rename", "mkdir", "rmdir", "unlink")]
CALLS += [(builtins, "open"), (io, "open")]

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(params=COMMANDS)
def change(request, estate, tmp_path):
    """A command that will add, change and remove files; and the files before and after it."""
    estate.platform("environments: {dev: {namespaceSuffix: -dev}, live: {promoteFrom: dev}}")
    estate.project("a").project("b").ok(*COMMANDS["promote"])
    shutil.rmtree(estate.root / "projects/b")
    estate.project("a", "secrets: {s: {filled: true}}").project("c")
    estate.write({"rendered/mine.txt": "!"})
    done = Estate(shutil.copytree(estate.root, tmp_path / "done"))
    done.ok(*COMMANDS[request.param])
    return COMMANDS[request.param], estate.files(), done.files()


def trip(patch, step, action, calls=CALLS):
    """Do `action` at a step. Each call that changes the disk is two: before it, and after it."""
    count = itertools.count()

    def tripping(name, real):
        def call(*arguments, **options):
            if name == "open" and "w" not in str([*arguments, options.get("mode")][1]):
                return real(*arguments, **options)
            if next(count) == step:
                action()
            result = real(*arguments, **options)
            if next(count) == step:
                if result:
                    result.close()
                action()
            return result

        return call

    for module, name in calls:
        patch.setattr(module, name, tripping(name, getattr(module, name)))
    return count


def is_killed(step, run, calls=CALLS):
    if not (child := os.fork()):
        try:
            trip(pytest.MonkeyPatch(), step, lambda: os._exit(9), calls)
            run()
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


def at_the_start(estate, before):
    if estate.files() != before:
        shutil.rmtree(estate.root)
    return estate if estate.root.exists() else estate.write(before)


def outside_staging(estate):
    return {name: data for name, data in estate.files().items() if not name.startswith(STAGING)}


def test_ctrl_c_before_and_after_every_step(change, estate):
    command, before, after = change

    def interrupt():
        raise KeyboardInterrupt

    results = []
    for step in itertools.count():
        at_the_start(estate, before)
        with pytest.MonkeyPatch.context() as patch:
            trip(patch, step, interrupt)
            status = estate.run(*command).status
        results.append([before, after].index(outside_staging(estate)))
        if status != 130:
            break
    assert (status, results) == (0, sorted(results))
    assert results.count(0) > 40


@needs_fork
def test_killed_at_every_step(change, estate):
    command, before, after = change
    halves = 0
    for step in itertools.count(0, 2):  # a kill after one call is a kill before the next
        at_the_start(estate, before)
        if not is_killed(step, lambda: estate.run(*command)):
            break
        if outside_staging(estate) not in (before, after):
            halves += 1
            assert estate.run("build", "--check").status == 1
        recover(estate.root)
        assert estate.files() in (before, after)
    assert halves > 5


@needs_fork
@pytest.mark.parametrize("change", ["promote"], indirect=True)
def test_killed_at_every_step_of_the_undo(change, estate, tmp_path):
    command, before, after = change
    assert is_killed(40, lambda: estate.run(*command), CALLS[:1])
    assert outside_staging(estate) not in (before, after)
    for step in itertools.count(0, 2):
        copy = Estate(shutil.copytree(estate.root, tmp_path / str(step)))
        was_killed = is_killed(step, lambda copy=copy: recover(copy.root), CALLS[:1])
        recover(copy.root)
        assert copy.files() == before
        if not was_killed:
            break
    assert "Undid the changes" in estate.ok(*command).err
    assert estate.files() == after


@needs_fork
@pytest.mark.parametrize("change", ["promote"], indirect=True)
@pytest.mark.parametrize("step", [2, 20, 40])
@pytest.mark.parametrize("then", ["reset --hard", "restore pins", "checkout --force promoted"])
def test_what_git_has_written_since_a_kill_stands(change, estate, step, then):
    command, before, after = change
    estate.commit()
    estate.ok(*command)
    git(estate.root, "tag", "promoted", estate.commit())
    git(estate.root, "reset", "--hard", "HEAD~")
    assert is_killed(step, lambda: estate.run(*command), CALLS[:1])
    git(estate.root, *then.split())
    recover(estate.root)
    assert estate.files() == (after if "promoted" in then else before)


def test_a_disk_that_fails(change, estate):
    command, before, after = change

    def fail():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    refusals = 0
    for step in itertools.count(0, 6):
        at_the_start(estate, before)
        with pytest.MonkeyPatch.context() as patch:
            calls = trip(patch, step, fail)
            result = estate.run(*command)
        if result.status:
            refusals += 1
            assert "cannot write: No space" in result.err
            assert (result.status, estate.files()) == (2, before)
        else:
            assert outside_staging(estate) == after
        if next(calls) <= step:
            break
    assert refusals > 5


def test_run_several_times_at_once(change, estate):
    command, _, after = change
    line = [sys.executable, "-m", "render", *command]
    runs = [subprocess.Popen(line, cwd=estate.root, stderr=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert estate.files() == after


@pytest.mark.parametrize("path", ["../victim", "projects/app/new.yaml", "pins/../../victim"])
def test_a_journal_from_a_checkout_reaches_no_other_file(estate, path):
    journal = json.dumps({"written": {}, "replaced": {path: "", "pins/a": ""}})
    estate.project("app").write({f"{STAGING}/journal": journal, f"{STAGING}/old/0": "planted"})
    assert "journal is damaged" in estate.errors()
    assert not (estate.root / path).exists()
