import json

import pytest

from render.diagnostics import Position
from render.kube.objects import ObjectId, object_id
from render.predict.report import as_github, as_json, as_markdown, as_text
from render.predict.verdict import Action, FindingCode, Severity
from tests.predict.report.builders import (
    APPS,
    CLAIM,
    ROOT,
    cascade,
    change,
    claim,
    finding,
    namespace,
    report,
)

SPEC = Position("projects/shop.yaml", 4, 3)


def causes(made):
    return [[one.id.name for one in explanation.findings] for explanation in made.explanations]


def test_all_that_one_removal_takes_is_one_cause_with_a_total():
    made = report(*cascade("a", "b", "c"))
    assert causes(made) == [["data", "a", "b", "c"]]
    assert made.headline == "this change destroys data (1 error)"
    assert made.total_loss(made.explanations[0]) == "6Gi in 3 objects"


def test_the_json_and_the_acceptances_keep_each_finding():
    made = report(*cascade("a", "b", "c"))
    assert len(json.loads(as_json.write(made))["findings"]) == 4
    assert len(made.acceptance_lines) == 4


@pytest.mark.parametrize("format", [as_text, as_markdown, as_github])
def test_the_fix_stands_once_and_every_object_is_named(format):
    names = [f"disk{number}" for number in range(30)]
    written = format.write(report(*cascade(*names))).partition("If this is intended")[0]
    assert written.count("mark it first") == 1
    assert all(f"PersistentVolumeClaim/data/{name}" in written for name in names)


def test_the_place_is_that_of_the_removal():
    assert report(*cascade("a")).explanations[0].place.file == "clusters/main/apps.yaml"


def test_a_namespace_gathers_what_is_pruned_beside_it():
    space = object_id(namespace())
    made = report(
        finding(chain=(APPS, CLAIM), message="goes one way"),
        finding(space, chain=(APPS, space), message="goes another way"),
        change(claim(), None),
        change(namespace(), None),
    )
    assert causes(made) == [["data", "pg"]]


def test_what_one_line_of_a_spec_removes_is_one_cause_told_by_the_gravest_code():
    backup = CLAIM._replace(name="pg-backup")
    made = report(
        finding(backup, FindingCode.DATA_ABANDONED, message="is left", spec=SPEC),
        finding(CLAIM, FindingCode.CLAIM_REPLACED, message="is swapped", spec=SPEC),
        *(change(claim(name), None, action=Action.ORPHANED) for name in ("pg", "pg-backup")),
    )
    assert causes(made) == [["pg", "pg-backup"]]
    assert "also: PersistentVolumeClaim/data/pg-backup [data-abandoned]" in as_text.write(made)
    assert "::error file=projects/shop.yaml,line=4," in as_github.write(made)


def test_two_faults_on_one_line_of_a_spec_are_both_told():
    made = report(
        finding(code=FindingCode.APPLY_REJECTED, message="cannot shrink", spec=SPEC),
        finding(code=FindingCode.BACKUP_REDUCED, message="keeps fewer backups", spec=SPEC),
    )
    assert len(made.explanations) == 2


def test_a_fault_with_a_fix_of_its_own_is_not_hidden_behind_a_loss():
    shared = finding(code=FindingCode.TWO_OWNERS, fix="drop one copy")
    assert "drop one copy" in as_text.write(report(finding(), shared, change(claim(), None)))


def test_an_accepted_loss_is_not_told_with_one_that_blocks():
    accepted = finding(
        CLAIM._replace(name="old"), severity=Severity.NOTE, intended="retired", chain=(ROOT, APPS)
    )
    assert causes(report(*cascade("a"), accepted)) == [["data", "a"], ["old"]]


def bumped(name, size, why="no longer renders it"):
    release = ObjectId("helm.toolkit.fluxcd.io", "HelmRelease", name, name)
    lost = ObjectId("", "PersistentVolumeClaim", name, f"{name}-config")
    return finding(
        lost,
        chain=(release, lost),
        message=f"will be deleted, with its {size} of data. {release} {why}.",
        fix=f"Run `kubectl -n {name} get pvc {lost.name}`.",
        at=Position(f"{name}.yaml", 1),
    )


def test_findings_that_differ_only_in_their_own_names_and_sizes_are_one_cause():
    made = report(bumped("mail", "1Gi"), bumped("wiki", "500Mi"), bumped("git", "1Gi", "fails"))
    assert causes(made) == [["mail-config", "wiki-config"], ["git-config"]]


def test_a_name_that_is_also_a_word_of_the_message_splits_no_cause():
    assert len(report(bumped("data", "1Gi"), bumped("wiki", "1Gi")).explanations) == 1


def test_a_long_list_still_says_where_the_edits_are():
    written = as_text.write(report(*(bumped(name, "1Gi") for name in "uvwxyz")))
    assert "  at:  u.yaml:1:1, v.yaml:1:1, w.yaml:1:1 and 3 more\n" in written


def test_each_place_of_one_cause_has_its_annotation():
    written = as_github.write(report(bumped("mail", "1Gi"), bumped("wiki", "2Gi")))
    assert "(1 error)" in written
    assert "::error file=mail.yaml" in written
    assert "::error file=wiki.yaml" in written


def test_one_object_on_several_clusters_is_told_once():
    made = report(*(finding(cluster=cluster) for cluster in ("east", "west")))
    assert "[data-loss] PersistentVolumeClaim/data/pg on east, west" in as_text.write(made)
    assert len(made.acceptance_lines) == 2


def test_another_fix_is_another_cause():
    assert len(report(finding(), finding(cluster="west", fix="other")).explanations) == 2


@pytest.mark.parametrize("format", [as_text, as_markdown])
def test_advice_stands_once_after_the_findings(format):
    advice = "Marks count once Flux has applied them."
    made = report(finding(advice=advice), finding(cluster="west", fix="other", advice=advice))
    written = format.write(made)
    assert written.count(advice) == 1
    assert written.index("other") < written.index(advice)
