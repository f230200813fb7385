import re

from hypothesis import given

from render.predict.report import as_markdown, as_text
from render.predict.report.as_markdown.mermaid import diagram
from render.predict.report.cascade import Node, cascade_of
from render.predict.verdict import FindingCode
from tests.predict.report.builders import APPS, CLAIM, ROOT, cascade, finding, report
from tests.predict.report.test_markdown import hostile


def test_a_terminal_shows_a_tree_from_the_edit_to_the_data():
    assert as_text.write(report(*cascade("a", "b"))).split("\n")[5:11] == [
        "  lost: 4Gi in 2 objects",
        "  via: Kustomization/flux-system/apps (removed)",
        "       └─ Namespace/data",
        "          ├─ PersistentVolumeClaim/data/a (2Gi)",
        "          └─ PersistentVolumeClaim/data/b (2Gi)",
        "  at:  clusters/main/apps.yaml:1:1",
    ]


def test_many_objects_of_a_kind_are_one_box_with_their_total():
    written = as_markdown.write(report(*cascade(*"abcdefgh")))
    assert '[("PersistentVolumeClaim<br>data/a and 7 more<br>16Gi")]' in written


def test_a_direct_loss_and_other_findings_have_no_cascade():
    direct = finding(chain=(APPS, CLAIM))
    refused = finding(code=FindingCode.APPLY_REJECTED, chain=(ROOT, APPS, CLAIM))
    assert [cascade_of(one) for one in report(direct, refused).explanations] == [None, None]


def test_a_wide_cascade_stays_small_and_the_list_names_the_rest():
    items = cascade()
    for number in range(40):
        child, lost = APPS._replace(name=f"app{number}"), CLAIM._replace(name=f"disk{number}")
        items.append(finding(lost, chain=(ROOT, APPS, child, lost)))
    explained = as_text.write(report(*items)).partition("If this is intended")[0]
    assert explained.count("\n") < 25
    assert len(set(re.findall(r"disk\d+", explained))) == 40


@given(hostile)
def test_a_name_stays_text_in_a_diagram(text):
    lines = diagram(Node([CLAIM._replace(name=text)]), {})
    assert re.fullmatch(r'  n0\["PersistentVolumeClaim<br>([A-Za-z0-9/ -]|#\d+;)+"\]', lines[1])
    assert len(lines) == 2
