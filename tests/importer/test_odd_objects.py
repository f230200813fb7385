"""Objects that no API server would take are imported or named, and never crash the import."""

import copy
import json
import random

from render.estate.files import EstateFiles
from render.files.snapshot import Snapshot
from render.importer.originals import load_originals
from render.importer.plan import Destination, Planner
from render.importer.report import project_lines
from render.predict.options import Options
from render.predict.verdict import FoundBy
from tests.support.commands import ROOT, snapshot
from tests.support.estates import objects_in
from tests.support.trees import ENTRY, flux

ODD = [
    None,
    "",
    "x y",
    "${X}",
    0,
    1.5,
    True,
    [],
    {},
    [None],
    ["x"],
    [{}],
    {"name": 1},
    [{"name": 1}],
]
APPS = [
    json.loads(json.dumps([*objects_in(folder).values()]).replace("gitops-render/", "example.com/"))
    for example in ("workloads", "fields")
    for folder in sorted(ROOT.glob(f"examples/{example}/rendered/projects/live/*"))
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def imports(seed):
    dice = random.Random(seed)
    bodies = copy.deepcopy(dice.choice(APPS))
    for body in bodies:
        holder, key = dice.choice([*places(body)])
        if key not in ("apiVersion", "kind", "metadata") and not any(
            holder is part for part in (body["metadata"], *body["metadata"].values())
        ):
            holder[key] = copy.deepcopy(dice.choice(ODD))
    files = {"app/all.yaml": "\n---\n".join(map(json.dumps, bodies))}
    files[f"{ENTRY}/app.yaml"] = json.dumps(flux("app", decryption={"provider": "sops"}))
    originals = load_originals(snapshot(files), Options(entries={ENTRY: FoundBy.FLAG}))
    wanted = [each for each in originals if each.parent]
    plan = Planner(wanted, originals, Destination(EstateFiles(Snapshot("empty")), "", ())).plan()
    assert len(plan.imported) + len(plan.obstacles) == 1 and [*project_lines(plan, ".", "wrote")]
    return bool(plan.imported)


def test_damaged_objects():
    assert sum(map(imports, range(30))) > 15
