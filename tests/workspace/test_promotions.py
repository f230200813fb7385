"""A report lists the promotions of a change, and warns of one that skips a stage."""

import pytest

from tests.support.commands import git
from tests.support.estates import Estate, project
from tests.support.stages import PLATFORM, SHOP, SPEC, released, set_in

ROLL_BACK = ("promote", "shop", "--to", "prod", "--from", "HEAD", "--take", "specs")


@pytest.fixture
def live(estate):
    """dev runs 2.0, and the later stages 1.0."""
    released(estate).edit(SPEC, "shop:1.0", "shop:2.0").merge()
    return estate


def promote(estate, *stages):
    for stage in stages:
        estate.ok("promote", "shop", "--to", stage, "--approved-by", "ops")
    return estate


def skipped(report):
    found = (f for f in report["findings"] if f["code"] == "stage-skipped")
    return [(f["severity"], f["cluster"], f["id"].rpartition("/")[2]) for f in found]


def promotions(report):
    return [tuple(promotion.values()) for promotion in report["promotions"]]


def test_one_stage_at_a_time_is_shown_and_quiet(live):
    for stage, source in (("staging", "dev"), ("prod", "staging")):
        report = promote(live, stage).merge()
        assert promotions(report) == [("shop", stage, source, "ops", None)]
        assert report["findings"] == []
    shown = live.ok("diff", "HEAD~1", "HEAD", "--format=markdown").out.partition("<details>")[0]
    assert all(word in shown for word in ("ops", "1.0", "2.0"))


def test_each_stage_that_gets_what_the_one_before_did_not_run_is_warned_of(live):
    report = promote(live, "staging", "prod").diff()
    assert skipped(report) == [("warning", "main", "prod-shop")]
    assert report["findings"][0]["spec"] == "pins/prod/shop/pin.yaml:6:1"
    assert not report["blocked"]
    report = promote(live.edit(SPEC, "shop:2.0", "shop:3.0"), "staging", "prod").diff()
    assert skipped(report) == [
        ("warning", "main", "prod-shop"),
        ("warning", "test", "staging-shop"),
    ]


def test_what_the_base_ran_may_move_on_while_the_stage_before_does(live):
    promote(live, "staging").commit()
    promote(live, "prod", "staging").edit(SPEC, "shop:2.0", "shop:3.0")
    assert skipped(live.diff()) == []


def test_a_reason_or_an_acceptance_excuses_it(live):
    promote(live, "staging", "prod")
    report = live.diff("--accept", "stage-skipped:Kustomization/flux-system/prod-shop")
    assert skipped(report) == [("note", "main", "prod-shop")]
    line = (
        "- {cluster: main, code: stage-skipped, id: Kustomization/flux-system/prod-shop, reason: r}"
    )
    assert skipped(live.write({".render-accept.yaml": line}).diff()) == skipped(report)
    git(live.root, "restore", "pins/prod")
    live.ok("promote", "shop", "--to", "prod", "--reason", "urgent")
    assert skipped(live.diff()) == []


def test_a_promotion_that_changes_no_object_is_not_warned_of(estate):
    report = promote(released(estate).edit(SPEC, "9Gi", "10Gi"), "staging").diff()
    assert (len(report["promotions"]), skipped(report)) == (1, [])


def test_the_specs_of_the_base_count_however_they_are_laid_out(estate):
    claim = "apiVersion: render/v1\nkind: Claim\nname: c\nproject: shop\nsize: 1Gi\n"
    files = {"projects/all.yaml": f"{project('other')}---\n{project('shop', SHOP)}"}
    files["projects/c.yaml"] = claim + "durability: reconstructible\n"
    estate.platform(PLATFORM).write(files).ok("build")
    estate.commit()
    assert skipped(promote(estate, "staging").diff()) == []
    (estate.root / "projects/c.yaml").unlink()
    assert skipped(promote(estate, "staging").diff()) == [("warning", "test", "staging-shop")]


def test_what_is_set_by_hand_is_shown_with_its_reason_and_so_is_its_end(live):
    promote(live, "staging").commit()
    for paused, reason in (("true", "restore"), ("false", "restored")):
        set_in(live, "prod", f"workloads.web.paused={paused}", reason=reason)
        report = live.merge()
        assert (promotions(report), skipped(report)) == ([("shop", "prod", None, None, reason)], [])
    revision = git(live.root, "rev-parse", "HEAD")[:8]
    live.ok(*ROLL_BACK, "--reason", "a hotfix")
    assert promotions(live.merge()) == [("shop", "prod", revision, None, "a hotfix")]
    promote(live.edit(SPEC, "shop:2.0", "shop:3.0"), "staging", "prod")
    assert "ends what was set by hand for shop in prod: a hotfix" in live.ok("diff").err


def test_pins_that_move_with_a_renamed_stage_are_no_promotion(live):
    for file in ("platform.yaml", SPEC):
        live.edit(file, "  prod:", "  production:")
    git(live.root, "mv", "pins/prod", "pins/production")
    report = live.diff()
    assert (report["promotions"], report["findings"]) == ([], [])


def test_an_estate_in_a_subfolder(tmp_path):
    git(tmp_path, "init", "--initial-branch=main")
    estate = Estate(tmp_path / "infra").project("shop", SHOP)
    estate.platform("flux: {path: infra}\n" + PLATFORM).ok("build")
    repository = Estate(tmp_path)
    repository.commit()
    report = promote(estate, "staging", "prod").diff()
    assert [f["spec"] for f in report["findings"]] == ["infra/pins/prod/shop/pin.yaml:6:1"]
    assert repository.ok("diff", "--format=json").json["findings"] == report["findings"]
