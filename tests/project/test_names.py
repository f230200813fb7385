"""No public name has two meanings."""

import ast
from collections import defaultdict
from fnmatch import fnmatch

from tests.support.commands import ROOT

# Sibling modules that play one role give it one name.
ROLES = {
    "command": "cli/*",
    "write": "predict/report/as_*",
    "reconcile": "predict/model/*_controller.py",
    "finalize": "predict/model/*_controller.py",
    "secret_regenerated": "predict/findings/*",
    "unseen_builds": "predict/findings/*",
}


def public_names(source):
    for node in ast.parse(source).body:
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        names = (getattr(each, "id", None) or getattr(each, "name", "_") for each in targets)
        yield from (name for name in names if not name.startswith("_"))


def test_no_public_name_is_defined_twice():
    meanings = defaultdict(set)
    for path in (ROOT / "render").rglob("*.py"):
        module = path.relative_to(ROOT / "render").as_posix()
        for name in public_names(path.read_bytes()):
            role = ROLES.get(name, "")
            meanings[name].add(role if fnmatch(module, role) else module)
    assert {name: places for name, places in meanings.items() if len(places) > 1} == {}
    assert {name: meanings[name] for name in ROLES} == {n: {role} for n, role in ROLES.items()}
