"""Import the chosen files with their switches in, and turn one switch at a time."""

import ast
import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from scripts.mutate.switches import TOP, Switches, with_switches


class Importer(MetaPathFinder):
    def __init__(self, files: Sequence[Path]) -> None:
        self.switches = Switches()
        self._trees = {file.resolve(): with_switches(file, self.switches) for file in files}
        self._modules: dict[Path, dict[str, Any]] = {}
        self._replaced: list[tuple[dict[str, Any], str, Any]] = []

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None or Path(spec.origin) not in self._trees:
            return None
        file, importer = Path(spec.origin), self

        class Loader(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                names = importer._modules[file] = vars(sys.modules[fullname])
                names["_switches_"] = importer.switches
                return compile(importer._trees[file], file, "exec")

        spec.loader = Loader(name, spec.origin)
        return spec

    def activate(self, number: int | None) -> None:
        """Make that mutant the only one. None restores the source as it is written."""
        while self._replaced:
            names, name, value = self._replaced.pop()
            names[name] = value
        self.switches.active = number
        if number is not None and self.switches.mutants[number].function == TOP:
            self._assign_again(Path(self.switches.mutants[number].file).resolve())

    def _assign_again(self, file: Path) -> None:
        """Make a module's tables anew, and hand them to the modules that have imported them."""
        before = dict(self._modules[file])
        after = dict(before)
        tables = [one for one in self._trees[file].body if isinstance(one, ast.Assign)]
        exec(compile(ast.Module(tables, []), file, "exec"), after)
        changed = [name for name, value in before.items() if after[name] != value]
        for module in list(sys.modules.values()):
            names = getattr(module, "__dict__", {})
            for name in changed:
                if names.get(name) is before[name]:
                    self._replaced.append((names, name, before[name]))
                    names[name] = after[name]
