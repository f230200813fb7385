import sys

import pytest

from render.diagnostics import Code
from render.files.programs import ProgramError, program_output, run_program


def python(code):
    return [sys.executable, "-S", "-c", code]


def test_a_program_that_ends_by_itself_gives_its_status_and_both_outputs():
    code = "import sys; print(sys.stdin.read(), end=''); sys.stderr.write('no'); sys.exit(3)"
    assert run_program(python(code), stdin=b"yes") == (3, b"yes", "no")


@pytest.mark.parametrize(
    ("command", "seconds", "how"),
    [
        (python("import os; os.kill(os.getpid(), 9)"), None, "was killed by signal 9"),
        (python("import time; time.sleep(60)"), 0.1, "did not finish in 0.1 seconds"),
        (["/no/such/program"], None, "does not start: No such file or directory"),
    ],
)
@pytest.mark.parametrize("watch", [None, lambda: None])
def test_a_program_that_gives_no_answer_raises(command, seconds, how, watch):
    with pytest.raises(ProgramError) as raised:
        run_program(command, seconds=seconds, watch=watch)
    assert raised.value.how == how
    assert raised.value.diagnostics[0].code is Code.PROGRAM_FAILED


def test_a_watcher_stops_a_program_by_raising():
    def watch():
        raise OverflowError

    with pytest.raises(OverflowError):
        run_program(python("import time; time.sleep(600)"), watch=watch, detached=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process")
def test_memory_is_capped():
    command = python("import sys; sys.stdin.read(); bytearray(200_000_000)")
    assert "MemoryError" in run_program(command, memory_bytes=100_000_000).errors


def test_a_large_output_is_read_as_it_comes(tmp_path):
    command = python("import sys; print(sys.stdin.read() * 1_000_000)")
    with program_output(command, environment={}, folder=tmp_path, stdin=b"ab") as output:
        assert output.read(4) == b"abab"
