"""`render promote --set` changes one field of what a stage runs."""

import pytest

from render.estate.pins.set_fields import parse_assignment, spelled
from tests.support.commands import git
from tests.support.estates import objects_in, pod
from tests.support.stages import SPEC, refused, released, set_in, stages_of, text_in, versions

PAUSE = "workloads.web.paused=true"
SET = ("shop", "--to", "prod", "--reason", "why", "--set")


@pytest.fixture
def live(estate):
    """prod runs 1.0, and dev has an unreleased 2.0."""
    released(estate).edit(SPEC, "shop:1.0", "shop:2.0").ok("build")
    estate.commit()
    return estate


def web(estate):
    return objects_in(estate.root / "rendered/projects/prod")["Deployment/shop/web"]


def test_a_pause_ships_nothing_else_and_allows_a_restore(live):
    set_in(live, "prod", PAUSE)
    assert versions(live, "prod") == {"1.0"}
    assert web(live)["spec"]["replicas"] == 0
    changed = git(live.root, "diff", "--name-only").split()
    assert [path for path in changed if "/prod/" not in path] == []
    live.ok("build", "--check")
    assert live.diff()["findings"] == []
    live.ok("restore", "shop/uploads", "--env", "prod", "--overwrite")


@pytest.mark.parametrize("undo", ["false", "null", "~"])
def test_ending_a_pause_gives_the_earlier_tree(live, undo):
    earlier, pinned = live.files("rendered"), stages_of(live)["prod"]["hash"]
    set_in(live, "prod", PAUSE)
    assert "no longer set by hand" in set_in(live, "prod", f"workloads.web.paused={undo}")
    assert live.files("rendered") == earlier
    assert stages_of(live)["prod"]["hash"] == pinned


def test_fields_add_up_and_each_keeps_its_reason(live):
    set_in(live, "prod", "workloads.web.image=example.com/shop:1.0.1", reason="a CVE")
    set_in(live, "prod", PAUSE, reason="restore")
    assert stages_of(live)["prod"]["reason"] == "a CVE; restore"
    set_in(live, "prod", "workloads.web.paused=false", reason="restored")
    assert versions(live, "prod") == {"1.0", "1.0.1"}
    assert stages_of(live)["prod"]["set"] == {"workloads.web.image": "example.com/shop:1.0.1"}
    assert stages_of(live)["prod"]["reason"] == "a CVE"


def test_an_image_goes_back_while_the_volume_stays_grown(live):
    live.edit(SPEC, "9Gi", "20Gi")
    for stage in ("staging", "prod"):
        live.ok("promote", "shop", "--to", stage)
    live.commit()
    set_in(live, "prod", "workloads.web.image=example.com/shop:1.0")
    changes = live.merge()["changes"]
    assert [change["id"] for change in changes] == ["Deployment/shop/web"]
    assert "storage: 20Gi" in text_in(live, "prod")


def test_a_field_is_set_over_a_rollback_in_one_command(live):
    live.edit(SPEC, "9Gi", "20Gi")
    for stage in ("staging", "prod"):
        live.ok("promote", "shop", "--to", stage)
    live.ok("promote", *SET, "claims.uploads.size=20Gi", "--from", "HEAD", "--take", "pin")
    assert versions(live, "prod") == {"1.0"}
    assert "storage: 20Gi" in text_in(live, "prod")


@pytest.mark.parametrize(
    ("assignment", "field", "expected"),
    [
        ("env.A=1.10", "env", [{"name": "A", "value": "1.10"}]),
        ("env.A=a=b, c", "env", [{"name": "A", "value": "a=b, c"}]),
        ('env.A=""', "env", [{"name": "A", "value": ""}]),
        (r"env.a\.b=on", "env", [{"name": "a.b", "value": "on"}]),
        ("env={A: 007}", "env", [{"name": "A", "value": "007"}]),
        ("args=[a, 1.0]", "args", ["a", "1.0"]),
        ("args[1]=--slow", "args", ["serve", "--slow"]),
        ("args.1=null", "args", ["serve"]),
        ("args=null", "args", None),
    ],
)
def test_the_value_is_read_as_in_a_spec(live, assignment, field, expected):
    set_in(live, "prod", f"workloads.web.{assignment}")
    assert pod(web(live))["containers"][0].get(field) == expected
    live.ok("build", "--check")


def test_it_wins_over_the_override_and_reaches_a_claim_document(estate):
    claim = "apiVersion: render/v1\nkind: Claim\nname: logs\nproject: shop\n"
    estate.write({"projects/logs.yaml": claim + "size: 1Gi\ndurability: reconstructible\n"})
    set_in(released(estate), "prod", "claims.uploads.size=11Gi", "claims.logs.size=3Gi")
    assert "storage: 11Gi" in text_in(estate, "prod")
    assert "storage: 3Gi" in text_in(estate, "prod")


@pytest.mark.parametrize(
    "assignment", ["workloads.web.image=example.com/shop:1.0", "workloads.web={}", "owner=null"]
)
def test_setting_what_is_already_so_changes_nothing(live, assignment):
    before = live.files()
    assert "Nothing to promote" in set_in(live, "prod", assignment)
    assert live.files() == before


@pytest.mark.parametrize(
    ("assignment", "status", "said"),
    [
        ("workloads.web.paused", 2, "not PATH=VALUE"),
        ("workloads..paused=true", 2, "not PATH=VALUE"),
        ("workloads.web.paused=", 2, "has no value"),
        ("workloads.web.args=[a", 2, "close the bracket"),
        ("workloads.web.args[2]=a", 2, "has no item '2'"),
        ("workloads.wbe.image=example.com/shop:1.1", 2, "name one of migrate, web"),
        ("name=other", 2, "cannot change 'name'"),
        ("tier=large", 2, "cannot change 'tier'"),
        (f"environments.prod.{PAUSE}", 2, "--to names the stage"),
        ("workloads.web.pasued=true", 1, "did you mean 'paused'?"),
        ("workloads.web.replicas=many", 1, "write a whole number"),
        ("manifests=[more.yaml]", 1, "holds no copy of more.yaml"),
    ],
)
def test_a_bad_assignment_is_refused(live, assignment, status, said):
    assert said in refused(live, *SET, assignment, status=status)


def test_it_needs_a_reason_a_pin_and_the_approval(live):
    assert "--reason" in refused(live, "shop", "--to", "prod", "--set", PAUSE, status=2)
    assert "--all names none" in refused(live, "--all", *SET[1:], PAUSE, status=2)
    assert "edit the spec" in refused(live, "shop", "--to", "dev", *SET[3:], PAUSE, status=2)
    assert "is not in 'prod'" in refused(live.project("new"), "new", *SET[1:], "owner=me")
    live.edit("platform.yaml", "promoteFrom: staging", "promoteFrom: staging, approval: manual")
    assert "--approved-by" in refused(live, *SET, PAUSE)


def test_a_path_is_spelled_as_it_is_read():
    path = ("configs", "a", "values", r"x.y[0]=\z")
    assert parse_assignment(spelled(path) + "=1") == (path, "1")
