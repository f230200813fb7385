import shutil
import subprocess

import pytest

from render.manifests.backups.dump import with_pipefail
from render.manifests.backups.script import Script, text_of
from tests.support.commands import write_files

STRICT = ["sh", Script.DUMP.path, "pipefail"]


def test_a_failure_in_a_pipe_saves_nothing(app, node):
    app.edit(
        "projects/app/project.yaml", '''printf %s "$1"; cat "$DB/rows"''', 'cat "$DB/rows" | gzip'
    )
    backup = node.apply(app)["CronJob/app/db-backup"]
    node.write("db", {"rows": b"1,2,3"})
    assert node.run(backup), node.log
    saved = node.snapshots("db")
    (node.claim("db") / "rows").unlink()
    assert not node.run(backup)
    assert node.snapshots("db") == saved


@pytest.mark.parametrize(
    ("command", "position"),
    [
        (["sh", "-c", "a | b"], 0),
        (["/bin/bash", "-e", "-c", "a | b"], 0),
        (["gosu", "postgres", "sh", "-ec", "a | b"], 2),
        (["sh", "/scripts/dump.sh"], 0),
        (["sh", "-c", "a"], None),
        (["pg_dump", "-d", "sh", "-Fc"], None),
    ],
)
def test_which_shell_gets_pipefail(command, position):
    expected = command if position is None else [*command[:position], *STRICT, *command[position:]]
    assert with_pipefail(command) == expected


@pytest.mark.parametrize("has_bash", [True, False])
def test_a_shell_without_pipefail_hides_no_failure(tmp_path, has_bash):
    old_shell = b'#!/bin/sh\n[ "$1" != -o ] || exit 2\nexec /bin/sh "$@"\n'
    write_files(tmp_path, {"dump.sh": text_of(Script.DUMP).encode(), "old": old_shell})
    (tmp_path / "old").chmod(0o755)
    if has_bash:
        (tmp_path / "bash").symlink_to(shutil.which("bash"))

    def run(script):
        command = ["/bin/sh", tmp_path / "dump.sh", "pipefail", "old", "-c", script]
        return subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)

    assert run("false | true").returncode == 1
    assert (run("true | true").returncode == 0) == has_bash
    assert ("Remove the pipe" in run("true | true").stderr) != has_bash
    assert run("echo rows").stdout == "rows\n"
