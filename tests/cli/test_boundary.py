import os
import subprocess
import sys
from pathlib import Path

import pytest

from render.cli import reporting


@pytest.mark.parametrize("bug", [KeyError, EOFError, RecursionError])
def test_a_bug_exits_with_3_and_leaves_no_verdict(estate, tmp_path, monkeypatch, bug):
    def crash(_report):
        raise bug("hunter2")

    estate.copy("starter").commit()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setitem(reporting._WRITERS, "json", crash)
    result = estate.run("diff", "--save=text:report.txt", "--save=json:report.json")
    assert (result.status, result.out, list(estate.root.glob("report.*"))) == (3, "", [])
    [line] = result.err.strip().splitlines()
    assert line.startswith("This is a bug in render") and "hunter2" not in line
    assert "in crash" in Path(line.partition("is in ")[2]).read_text()


def test_a_message_holds_no_workflow_command(estate):
    said = estate.project("app", '"x\\n::error::boom ##[error]": 1').errors()
    assert "error::boom" in said
    assert "\n::" not in said and "##[" not in said


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_closed_stdout_is_no_fault(estate):
    line = ["sh", "-c", '"$0" -m render build --stdout >&-', sys.executable]
    done = subprocess.run(line, cwd=estate.project("app").root, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_promote_refuses_a_second_stage(estate):
    before = estate.copy("full").files()
    result = estate.run("promote", "--all", "--to", "production", "--to", "staging")
    assert (result.status, estate.files()) == (2, before)
    assert "--to is given more than once" in result.err
