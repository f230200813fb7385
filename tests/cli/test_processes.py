import os

import pytest

from render.cli import processes


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(processes, "_cores", lambda: 3)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_work_is_shared_and_comes_back_in_order():
    done = processes.on_every_core(lambda n: (n, os.getpid()), range(100))
    assert [n for n, _ in done] == list(range(100))
    assert len({process for _, process in done}) == 3


def test_a_workers_error_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        processes.on_every_core(lambda n: 1 / (n - 99), range(100))


def test_without_fork_as_on_windows(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    assert processes.on_every_core(str, range(100)) == list(map(str, range(100)))


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    processes.on_every_core(str, range(3000))
    assert ("50%" in capsys.readouterr().err) == terminal
