"""Compile a source file with a switch at each place that can be broken."""

import ast
import copy
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

_OFF_BY_ONE = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_JOINS = (ast.Add, ast.Sub, ast.BitAnd, ast.BitOr)
_OTHER_QUANTIFIER = {"any": "all", "all": "any"}
_NEVER_RUN_AGAIN = ("annotation", "returns", "defaults", "kw_defaults", "decorator_list")
TOP = "(module)"


class Mutant(NamedTuple):
    file: str
    line: int
    function: str
    effect: str
    code: str
    repeat: int = 1
    """Tells it from an earlier mutant of the same code in its function."""

    @property
    def key(self) -> tuple[str, str]:
        """Its file, and a name that stays when an edit moves it."""
        repeat = f" (number {self.repeat})" if self.repeat > 1 else ""
        return self.file, f"{self.function}, {self.effect}: {self.code}{repeat}"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.key[1]}"


class Switches:
    """What the compiled sources call at each of those places."""

    def __init__(self) -> None:
        self.mutants: list[Mutant] = []
        self._repeats: Counter[tuple[str, str]] = Counter()
        self.active: int | None = None
        self.affected: set[int] = set()
        """The mutants that could have changed what has run."""

    def add(self, mutant: Mutant) -> int:
        self._repeats[mutant.key] += 1
        self.mutants.append(mutant._replace(repeat=self._repeats[mutant.key]))
        return len(self.mutants) - 1

    def condition(self, number: int, forced: bool, value: object) -> object:
        if number == self.active:
            return forced
        if self.active is None and bool(value) != forced:
            self.affected.add(number)
        return value

    def is_intact(self, number: int) -> bool:
        self.affected.add(number)
        return number != self.active


def with_switches(file: Path, switches: Switches) -> ast.Module:
    written = ast.parse(file.read_text(encoding="utf-8"))
    tree: ast.Module = _Instrumenter(file.as_posix(), switches).visit(written)
    return ast.fix_missing_locations(tree)


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, file: str, switches: Switches) -> None:
        self._file, self._switches = file, switches
        self._function = TOP
        self._written: dict[ast.AST, ast.AST] = {}
        """Each node as it was before it got switches."""
        self._conditions: set[ast.AST] = set()
        self._above: list[ast.AST] = []
        """The nodes around the one that is visited, as they are written."""
        self._lists: set[ast.AST] = set()
        """The displays that list choices or steps, unlike a tuple that is one value."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Assert):
            return node
        outer, written = self._function, copy.deepcopy(node)
        if isinstance(node, ast.FunctionDef) and outer == TOP:
            self._function = node.name
        self._note_roles(node)
        self._above.append(written)
        self._visit_parts(node)
        self._above.pop()
        switched = self._with_switch(node, written)
        self._written[switched], self._function = written, outer
        return switched

    def _visit_parts(self, node: ast.AST) -> None:
        if isinstance(node, ast.ClassDef):  # its fields' defaults are read only once
            node.body = [self.visit(x) if isinstance(x, ast.FunctionDef) else x for x in node.body]
            return
        aside = {name: value for name, value in ast.iter_fields(node) if name in _NEVER_RUN_AGAIN}
        vars(node).update(dict.fromkeys(aside))
        self.generic_visit(node)
        vars(node).update(aside)

    def _note_roles(self, node: ast.AST) -> None:
        match node:
            case ast.BoolOp():
                self._conditions.update(node.values)
            case ast.If() | ast.IfExp():
                self._conditions.add(node.test)
            case ast.comprehension():
                self._conditions.update(node.ifs)
                self._lists.add(node.iter)
            case ast.For():
                self._lists.add(node.iter)
            case ast.Compare(ops=[ast.In() | ast.NotIn()]):
                self._lists.update(node.comparators)
            case ast.Assign() if self._function == TOP:
                self._lists.add(node.value)

    def _with_switch(self, node: ast.AST, written: Any) -> ast.AST:
        match node:
            case ast.BoolOp():
                neutral = isinstance(node.op, ast.And)
                node.values = [self._part(part, node, neutral) for part in node.values]
            case ast.If() | ast.IfExp():
                node.test = self._test(node.test)
            case ast.comprehension():
                node.ifs = list(map(self._test, node.ifs))
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                return self._comparison(node, written)
            case ast.Constant(value=bool()) if not isinstance(self._above[-1], ast.Compare):
                flipped = ast.Constant(not node.value)
                return self._either(node, self._above[-1], f"not {node.value}", flipped)
            case ast.BinOp() if isinstance(node.op, _JOINS):
                return self._either(node, written, "only its left side", written.left)
            case ast.Call(func=ast.Name(id="any" | "all" as name)):
                other = ast.Call(ast.Name(_OTHER_QUANTIFIER[name], ast.Load()), written.args, [])
                return self._either(node, written, f"with {_OTHER_QUANTIFIER[name]}", other)
            case ast.Call(func=ast.Attribute(attr=name)) if name.startswith("mask_"):
                return self._either(node, written, "unmasked", written.args[0])
            case ast.Set() | ast.Tuple(ctx=ast.Load()) | ast.List(ctx=ast.Load()):
                is_spread = any(isinstance(item, ast.Starred) for item in node.elts)
                if is_spread or node in self._lists or isinstance(node, ast.Set):
                    node.elts = list(map(self._item, node.elts))
            case (
                ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom())
                | ast.AugAssign()
                | ast.Delete()
                | ast.Assign(targets=[ast.Subscript() | ast.Attribute() | ast.Tuple()])
            ):
                return ast.If(self._switch("is_intact", written, "left out"), [node], [])
        return node

    def _switch(self, method: str, written: Any, effect: str) -> ast.Call:
        mutant = Mutant(self._file, written.lineno, self._function, effect, ast.unparse(written))
        callee = ast.Attribute(ast.Name("_switches_", ast.Load()), method, ast.Load())
        call = ast.Call(callee, [ast.Constant(self._switches.add(mutant))], [])
        return ast.copy_location(call, written)

    def _forced(self, node: ast.expr, written: Any, *values: bool) -> ast.expr:
        for value in values:
            call = self._switch("condition", written, f"always {value}")
            call.args += [ast.Constant(value), node]
            node = call
        return node

    def _either(self, node: ast.expr, written: Any, effect: str, other: ast.expr) -> ast.expr:
        return ast.IfExp(self._switch("is_intact", written, effect), node, other)

    def _part(self, part: ast.expr, whole: ast.BoolOp, neutral: bool) -> ast.expr:
        """Outside a condition the last part is a value, as in `or {}`, so any change counts."""
        written = self._written[part]
        if part is whole.values[-1] and whole not in self._conditions:
            return self._either(part, written, f"always {neutral}", ast.Constant(neutral))
        return self._forced(part, written, neutral)

    def _test(self, test: ast.expr) -> ast.expr:
        """A condition of several parts has a switch at each of them already."""
        if isinstance(test, ast.BoolOp):
            return test
        return self._forced(test, self._written[test], True, False)

    def _comparison(self, node: ast.expr, written: Any) -> ast.expr:
        is_switched = node in self._conditions
        if isinstance(written, ast.Compare) and type(written.ops[0]) in _OFF_BY_ONE:
            operators = [_OFF_BY_ONE[type(written.ops[0])](), *written.ops[1:]]
            other = ast.Compare(written.left, operators, written.comparators)
            node = self._either(node, written, "off by one", other)
        return node if is_switched else self._forced(node, written, True, False)

    def _item(self, item: ast.expr) -> ast.expr:
        spread = item.value if isinstance(item, ast.Starred) else ast.List([item], ast.Load())
        nothing = ast.List([], ast.Load())
        return ast.Starred(
            self._either(spread, self._written[item], "left out", nothing), ast.Load()
        )
