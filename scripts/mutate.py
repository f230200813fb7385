"""Break the source one condition or statement at a time, and list what no test notices.

    python -m scripts.mutate render/predict/model render/flux -- tests/predict/model tests/flux

The sources are compiled once, with a switch at each place. A first run of the tests records which
of them a switch would affect. Each mutant then meets only those, the quickest first, until one
fails. A mutant that survives either changes no verdict, or needs a test.
"""

import argparse
import ast
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

import pytest
from _pytest.runner import runtestprotocol

HANG_SECONDS = 5
"""Of CPU time in one test, past its usual time. A mutant that hangs counts as noticed."""
_LOADED_BEFORE_THEM = (
    "render/predict/model/",
    "render/predict/findings/",
    "render/predict/report/",
)
"""A mutant in these cannot change what is loaded, so each test's trees are loaded only once."""


class Mutant(NamedTuple):
    file: str
    line: int
    code: str
    becomes: bool | None
    """What a condition is forced to be. None for a statement, which is left out."""

    def __str__(self) -> str:
        effect = "left out" if self.becomes is None else f"always {self.becomes}"
        return f"{self.file}:{self.line}: {effect}: {self.code}"


class Switches:
    """What the compiled sources call at each place that can be mutated."""

    def __init__(self) -> None:
        self.mutants: list[Mutant] = []
        self.active: int | None = None
        self.affected: set[int] = set()

    def add(self, mutant: Mutant) -> int:
        self.mutants.append(mutant)
        return len(self.mutants) - 1

    def condition(self, number: int, forced: bool, value: object) -> object:
        if number == self.active:
            return forced
        if self.active is None and bool(value) != forced:
            self.affected.add(number)
        return value

    def runs(self, number: int) -> bool:
        self.affected.add(number)
        return number != self.active


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, file: str, switches: Switches) -> None:
        self._file, self._switches = file, switches
        self._source = Path(file).read_text(encoding="utf-8")

    def tree(self) -> ast.Module:
        tree: ast.Module = self.visit(ast.parse(self._source))
        return ast.fix_missing_locations(tree)

    def _call(self, name: str, node: ast.expr | ast.stmt, becomes: bool | None) -> ast.Call:
        code = " ".join((ast.get_source_segment(self._source, node) or "").split())
        number = self._switches.add(Mutant(self._file, node.lineno, code, becomes))
        method = ast.Attribute(ast.Name("_switches_", ast.Load()), name, ast.Load())
        return ast.copy_location(ast.Call(method, [ast.Constant(number)], []), node)

    def _forced(self, node: ast.expr, *values: bool) -> ast.expr:
        for value in values:
            call = self._call("condition", node, value)
            call.args += [ast.Constant(value), node]
            node = call
        return node

    def _test(self, node: ast.expr) -> ast.expr:
        """A condition of several parts has a switch at each of them already."""
        return node if isinstance(node, ast.BoolOp) else self._forced(node, True, False)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Assert):
            return node
        self.generic_visit(node)
        match node:
            case ast.BoolOp():
                neutral = isinstance(node.op, ast.And)
                node.values = [self._forced(part, neutral) for part in node.values]
            case ast.If() | ast.IfExp():
                node.test = self._test(node.test)
            case ast.comprehension():
                node.ifs = list(map(self._test, node.ifs))
            case ast.Return(value=ast.Compare() | ast.UnaryOp() as value):
                node.value = self._test(value)
            case ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom()) | ast.AugAssign():
                return ast.If(self._call("runs", node, None), [node], [])
            case ast.Assign(targets=[ast.Subscript()]):
                return ast.If(self._call("runs", node, None), [node], [])
        return node


class _Importer(MetaPathFinder):
    """Imports the chosen files with their switches in."""

    def __init__(self, files: Sequence[Path], switches: Switches) -> None:
        self._trees = {
            str(x.resolve()): _Instrumenter(x.as_posix(), switches).tree() for x in files
        }
        self._switches = switches

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin not in self._trees:
            return None
        code, switches = compile(self._trees[spec.origin], spec.origin, "exec"), self._switches

        class Loader(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                vars(sys.modules[fullname])["_switches_"] = switches
                return code

        spec.loader = Loader(name, spec.origin)
        return spec


class _Runner:
    """A pytest plugin that takes over the running of the tests."""

    def __init__(
        self, switches: Switches, wanted: Callable[[Mutant], bool], seconds: float
    ) -> None:
        self._switches, self._wanted, self._seconds = switches, wanted, seconds
        self._tests: dict[int, list[pytest.Item]] = defaultdict(list)
        self._cost: dict[pytest.Item, float] = {}
        self._loaded: dict[pytest.Item, list[Any]] = defaultdict(list)
        self._to_replay: list[Any] = []
        self._item: pytest.Item | None = None
        self.survivors = 0

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            raise session.Interrupted("some tests cannot be collected")
        self._remember_what_is_loaded()
        signal.signal(signal.SIGPROF, _hung)
        for item in session.items:
            self._survey(item)
        mutants = [(n, one) for n, one in enumerate(self._switches.mutants) if self._wanted(one)]
        last_killer = None
        for number, mutant in mutants:
            self._switches.active = number
            tests = sorted(self._tests[number], key=lambda x: (x is not last_killer, self._cost[x]))
            killer, tried = self._first_to_fail(tests, mutant.file.startswith(_LOADED_BEFORE_THEM))
            last_killer = killer or last_killer
            if killer is None:
                self.survivors += 1
                print(f"{mutant}  ({tried} of {len(tests)} tests)", flush=True)
        print(f"{self.survivors} of {len(mutants)} mutants survive")
        return True

    def _survey(self, item: pytest.Item) -> None:
        self._switches.affected.clear()
        if not self._passes(item, replays=False):
            print(f"left out, since it fails as it is: {item.nodeid}")
            return
        for number in self._switches.affected:
            self._tests[number].append(item)
        start = time.process_time()
        self._passes(item, replays=True)
        self._cost[item] = time.process_time() - start

    def _first_to_fail(
        self, tests: list[pytest.Item], replays: bool
    ) -> tuple[pytest.Item | None, int]:
        """Give the test that fails within the time, if any, and how many were tried."""
        deadline = time.process_time() + self._seconds
        for tried, item in enumerate(tests, 1):
            signal.setitimer(signal.ITIMER_PROF, self._cost[item] + HANG_SECONDS)
            passes = self._passes(item, replays)
            signal.setitimer(signal.ITIMER_PROF, 0)
            if not passes or time.process_time() > deadline:
                return None if passes else item, tried
        return None, len(tests)

    def _passes(self, item: pytest.Item, replays: bool) -> bool:
        self._item = item
        self._to_replay = list(self._loaded[item]) if replays else []
        # With the session as the next item, the fixtures of the whole session stay.
        reports = runtestprotocol(item, log=False, nextitem=item.session)  # type: ignore[arg-type]
        return not any(report.failed for report in reports)

    def _remember_what_is_loaded(self) -> None:
        judge: Any = sys.modules.get("render.predict.judge")
        if judge is None:
            return
        load = judge.load_transitions

        def load_once(*arguments: Any) -> Any:
            if self._to_replay:
                return self._to_replay.pop(0)
            transitions = load(*arguments)
            if self._item and self._item not in self._cost:
                self._loaded[self._item].append(transitions)
            return transitions

        judge.load_transitions = load_once


def _hung(number: int, frame: FrameType | None) -> None:
    pytest.fail("it hangs")


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--again", type=Path, help="try only the survivors in this earlier output")
    parser.add_argument("--seconds", type=float, default=2, help="of CPU time for each mutant")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_args(sys.argv[1:split])
    files = [
        file for x in given.sources for file in (sorted(x.rglob("*.py")) if x.is_dir() else [x])
    ]
    earlier = given.again.read_text(encoding="utf-8") if given.again else None

    switches = Switches()
    sys.meta_path.insert(0, _Importer(files, switches))
    runner = _Runner(switches, lambda one: earlier is None or f"{one} " in earlier, given.seconds)
    quiet = ["-q", "--capture=no", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
    status = pytest.main([*quiet, *sys.argv[split + 1 :]], plugins=[runner])
    return 1 if runner.survivors else int(status)


if __name__ == "__main__":
    sys.exit(main())
