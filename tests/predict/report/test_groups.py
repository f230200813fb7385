import json

import pytest

from render.diagnostics import Position
from render.predict.report import as_json, as_markdown, as_text
from render.predict.report.holding import Holding
from render.predict.verdict import FindingCode, Severity
from tests.predict.report.builders import CLAIM, change, config, finding, report

SHARED, OWN = Position("component.yaml", 2), Position("c.yaml", 1)


def unprotected(name, at, **fields):
    return finding(CLAIM._replace(name=name), FindingCode.UNPROTECTED, at=at, **fields)


def audit(*findings):
    return report(*findings, holdings=(Holding("main", CLAIM, "2Gi", CLAIM, ()),))


def test_an_audit_has_its_table_first_and_explains_a_shared_cause_once():
    made = audit(unprotected("a", SHARED), unprotected("c", OWN), unprotected("b", SHARED))
    assert as_text.write(made).split("\n")[3:-1] == [
        "Data on main",
        "  PersistentVolumeClaim/data/pg  2Gi  protected",
        "",
        "error[unprotected] 3 objects on main",
        "  Each is deleted",
        "  - PersistentVolumeClaim/data/a, PersistentVolumeClaim/data/b at component.yaml:2:1",
        "  - PersistentVolumeClaim/data/c at c.yaml:1:1",
        "  fix: mark it first",
    ]
    markdown = as_markdown.write(made)
    assert markdown.index("| Cluster |") < markdown.index("**unprotected** 3 objects")
    assert all(f"`PersistentVolumeClaim/data/{name}`" in markdown for name in "abc")
    assert len(json.loads(as_json.write(made))["findings"]) == 3


def test_another_fix_is_another_group():
    made = audit(unprotected("a", SHARED), unprotected("b", SHARED, fix="other"))
    assert as_text.write(made).count("error[unprotected] PersistentVolumeClaim") == 2


@pytest.mark.parametrize(("severity", "blocks"), [(Severity.ERROR, 2), (Severity.WARNING, 1)])
def test_only_the_errors_of_a_change_stand_alone(severity, blocks):
    made = report(*(finding(severity=severity, cluster=cluster) for cluster in ("east", "west")))
    written = as_text.write(made)
    assert written.count("[data-loss] PersistentVolumeClaim/data/pg on ") == blocks
    assert "west" in written


@pytest.mark.parametrize("format", [as_text, as_markdown])
def test_the_same_edit_in_many_objects_shows_once_and_names_each(format):
    edits = [change(config(name, a="1", b=name), config(name, a="2", b=name)) for name in "xyz"]
    written = format.write(report(*edits, change(config("w", a="1"), config("w", a="3"))))
    assert (written.count('+   a: "2"'), written.count('+   a: "3"')) == (1, 1)
    assert all(f"ConfigMap/data/{name}" in written for name in "wxyz")
