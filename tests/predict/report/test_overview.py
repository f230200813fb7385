from render.diagnostics import Position
from render.predict.report import as_markdown, as_text
from render.predict.report.holding import Holding
from render.predict.verdict import FindingCode
from tests.predict.report.builders import APPS, CLAIM, finding, report

UNPROTECTED = FindingCode.UNPROTECTED


def audit(at_risk, protected):
    ids = [CLAIM._replace(namespace=f"app{n}") for n in range(at_risk + protected)]
    holdings = [Holding("main", id, "2Gi", APPS, (UNPROTECTED,)) for id in ids[:at_risk]]
    holdings += [Holding("main", id, "1Gi", APPS, ()) for id in ids[at_risk:]]
    findings = (
        finding(id, UNPROTECTED, at=Position(f"{id.namespace}.yaml")) for id in ids[:at_risk]
    )
    return report(*findings, holdings=tuple(holdings))


def test_a_small_audit_lists_its_data_first_and_each_place_to_fix():
    lines = as_text.write(audit(2, 1)).split("\n")
    assert lines[3].startswith("Data on main")
    assert "  also: PersistentVolumeClaim/app1/pg at app1.yaml" in lines


def test_a_large_audit_fits_one_screen_before_its_details():
    summary, _, details = as_text.write(audit(60, 40)).partition("\nDetails\n")
    assert summary.split("\n")[3:-1] == [
        "Data",
        "  unprotected  60  120Gi",
        "  protected    40   40Gi",
        "",
        "Findings",
        "  error[unprotected]  60 objects",
    ]
    assert all(f"PersistentVolumeClaim/app{n}/pg" in details for n in range(100))


def test_a_large_audits_comment_folds_its_lists():
    in_the_open = as_markdown.write(audit(60, 40)).partition("<details")[0]
    assert "| **unprotected** | 60 | 120Gi |" in in_the_open
    assert in_the_open.count("\n") < 25
