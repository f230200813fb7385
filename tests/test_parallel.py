import os
import subprocess
import sys

import pytest

from render import parallel


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_cores", lambda: 3)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_work_is_shared_and_comes_back_in_order():
    done = parallel.parallel_map(lambda n: (n, os.getpid()), range(100))
    assert [n for n, _ in done] == list(range(100))
    assert {process for _, process in done} > {os.getpid()}


def test_a_workers_error_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        parallel.parallel_map(lambda n: 1 / (n - 99), range(100))


def test_without_fork_as_on_windows(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    assert parallel.parallel_map(str, range(100)) == list(map(str, range(100)))


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    parallel.parallel_map(str, range(3000))
    assert ("100%" in capsys.readouterr().err) == terminal


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_workers_of_a_killed_run_end():
    script = """if True:
        import os, time
        from render import parallel
        parallel._cores, parent = lambda: 2, os.getpid()
        def work(number):
            if number == 1:
                os.kill(parent, 9)
                time.sleep(60)
        parallel.parallel_map(work, range(100))
    """
    # Its stdout closes only when the last worker has ended.
    done = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, timeout=30)
    assert done.returncode == -9


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_check_runs_beside_the_block_and_may_share_its_own_work(tmp_path):
    def check():
        processes = parallel.parallel_map(lambda _: os.getpid(), range(100))
        (tmp_path / "processes").write_text(" ".join(map(str, set(processes))))

    with parallel.beside(check, 100):
        pass
    processes = (tmp_path / "processes").read_text().split()
    assert len(processes) > 1
    assert str(os.getpid()) not in processes


@pytest.mark.parametrize("items", [1, 100])
@pytest.mark.parametrize("block", [lambda: None, lambda: {}["its own error"]])
def test_the_error_of_a_check_comes_first(items, block, capfd):
    with pytest.raises(ZeroDivisionError), parallel.beside(lambda: 1 / 0, items):
        block()
    assert capfd.readouterr().err == ""


def test_after_a_good_check_the_blocks_error_stands():
    with pytest.raises(KeyError), parallel.beside(lambda: None, 100):
        raise KeyError


def test_a_check_that_is_killed_has_not_passed():
    here = os.getpid()
    with (
        pytest.raises(ZeroDivisionError),
        parallel.beside(lambda: 1 / 0 if os.getpid() == here else os.kill(os.getpid(), 9), 100),
    ):
        pass
