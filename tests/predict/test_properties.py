"""What holds for any change, tried on seeded random ones with charts."""

import itertools
import random
import subprocess

import pytest

from render.files.programs import ProgramError
from tests.support.commands import program
from tests.support.loading import verdict
from tests.support.random_releases import random_cluster

FAULTS = [
    "kill -9 $$",
    "exit 137",
    "exit 0",
    'echo "fatal error: out of memory" >&2; exit 2',
    'echo "Error: cannot allocate memory" >&2; exit 1',
]


@pytest.fixture(autouse=True)
def _needs_programs():
    program("helm")
    program("kustomize")


class Programs:
    """Counts the programs that are started, and runs a script in place of the chosen ones."""

    def __init__(self, monkeypatch):
        self._popen = subprocess.Popen
        self.fail(())
        monkeypatch.setattr(subprocess, "Popen", self._start)

    def fail(self, numbers, script=""):
        self._numbers, self._script, self._counter = numbers, script, itertools.count()

    def started(self):
        return next(self._counter)

    def _start(self, command, **options):
        is_chosen = next(self._counter) in self._numbers
        return self._popen(["/bin/sh", "-c", self._script] if is_chosen else command, **options)


def damage(folder, rng):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    contents = [path.read_bytes() for path in files]
    for number, (path, content) in enumerate(zip(files, contents, strict=True)):
        place = rng.randrange(len(content))
        flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
        path.write_bytes(rng.choice([content[:place], flipped, contents[number - 1], content]))


@pytest.mark.parametrize("seed", range(3))
def test_a_verdict_is_the_same_with_a_cold_a_warm_and_a_damaged_cache(seed, tmp_path, monkeypatch):
    sides, programs = random_cluster(seed), Programs(monkeypatch)
    cold = verdict(*sides, build_cache=tmp_path)
    assert cold.errors

    programs.fail(())
    assert verdict(*sides, build_cache=tmp_path) == cold
    assert programs.started() == 0

    damage(tmp_path, random.Random(seed))
    programs.fail(())
    assert verdict(*sides, build_cache=tmp_path) == cold
    assert programs.started() > 0


@pytest.mark.parametrize("seed", range(3, 6))
def test_a_clusters_findings_depend_on_no_other_cluster_and_no_unrelated_app(seed, tmp_path):
    def findings(*clusters):
        base, head = ({} for _ in range(2))
        for before, after in clusters:
            base, head = base | before, head | after
        found = verdict(base, head, build_cache=tmp_path).verdict.findings
        return [one for one in found if one.cluster == "main" and one.id.namespace in ("a", "b")]

    main = random_cluster(seed)
    crowded = findings(
        random_cluster(seed + 100, cluster="east"), random_cluster(seed + 200, apps=["c"]), main
    )
    assert crowded
    assert crowded == findings(main)


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_a_program_that_fails_at_any_call_never_gives_a_pass(seed, monkeypatch):
    sides, programs = random_cluster(seed, apps=["a"]), Programs(monkeypatch)
    rng = random.Random(seed)
    right = verdict(*sides)
    assert right.errors
    for number in range(programs.started()):
        once_or_for_good = range(number, rng.choice([number + 1, 1000]))
        programs.fail(once_or_for_good, rng.choice(FAULTS))
        try:
            judged = verdict(*sides)
        except ProgramError:
            continue
        assert judged == right
