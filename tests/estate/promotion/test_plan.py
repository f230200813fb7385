"""What a promotion moves, and what it leaves alone."""

import pytest

from tests.support.stages import SPEC, refused, release, released, set_in, text_in, versions

WIKI = "workloads: {web: {image: 'example.com/wiki:1.0'}}"
REASON = "2.0 corrupts orders"
ALL = ("promote", "--all", "--to", "prod")


@pytest.fixture
def live(estate):
    """2.0 is released, after 1.0."""
    return release(released(estate, wiki=WIKI).edit(SPEC, "shop:1.0", "shop:2.0"))


def roll_back(estate):
    estate.ok("promote", "shop", "--to", "prod", "--from", "HEAD~1", "--reason", REASON)


def set_back(estate):
    images = (f"workloads.{name}.image=example.com/shop:1.0" for name in ("web", "migrate"))
    set_in(estate, "prod", *images, reason=REASON)


@pytest.mark.parametrize("undo", [roll_back, set_back])
def test_all_leaves_a_rollback_alone_until_the_stage_before_moves_on(live, undo):
    undo(live)
    live.edit("projects/wiki/project.yaml", "1.0", "2.0").ok("promote", "--all", "--to", "staging")
    set_in(live, "staging", "workloads.web.paused=true")
    said = live.ok(*ALL).err
    assert f"Left shop alone in prod, where it was set by hand: {REASON}" in said
    assert (versions(live, "prod"), versions(live, "prod", "wiki")) == ({"1.0"}, {"2.0"})
    live.edit(SPEC, "shop:2.0", "shop:2.1")
    assert "Left shop alone" in live.ok(*ALL).err
    live.ok("promote", "shop", "--to", "staging")
    assert f"overrides what was set by hand there: {REASON}" in live.ok(*ALL).err
    assert versions(live, "prod") == {"2.1"}


@pytest.mark.parametrize("undo", [roll_back, set_back])
def test_naming_the_project_overrides_a_rollback(live, undo):
    undo(live)
    assert REASON in live.ok("promote", "shop", "--to", "prod").err
    assert versions(live, "prod") == {"2.0"}


def test_a_rollback_outlasts_a_pause(live):
    roll_back(live)
    for paused in ("true", "false"):
        set_in(live, "prod", f"workloads.web.paused={paused}")
    assert REASON in live.ok(*ALL).err
    assert versions(live, "prod") == {"1.0"}


def test_a_rollback_that_does_not_say_what_it_holds_back_is_left_alone(live):
    """Release 0.2 wrote such pins."""
    roll_back(live)
    record = live.root / "pins/prod/shop/pin.yaml"
    lines = record.read_text().splitlines(keepends=True)
    record.write_text("".join(line for line in lines if not line.startswith("holdsBack")))
    assert "Left shop alone" in live.ok(*ALL).err


def test_all_never_ends_a_pause_and_goes_on_once_it_has_ended(live):
    set_in(live, "prod", "workloads.web.paused=true", reason="restore")
    live.edit(SPEC, "shop:2.0", "shop:2.1").ok("promote", "shop", "--to", "staging")
    assert "set by hand: restore" in live.ok(*ALL).err
    assert "replicas: 0" in text_in(live, "prod")
    set_in(live, "prod", "workloads.web.paused=false")
    live.ok(*ALL)
    assert versions(live, "prod") == {"2.1"}


def test_a_version_that_was_set_moves_on_and_other_fields_stay(live):
    live.edit(SPEC, "image: example.com/shop:2.0", "image: example.com/shop:3.0")
    live.ok("promote", "shop", "--to", "staging")
    set_in(live, "staging", "workloads.web.image=example.com/shop:3.1", "workloads.web.paused=true")
    assert "workloads.web.paused=true stays in staging" in live.ok(*ALL).err
    assert versions(live, "prod") == {"2.0", "3.1"}
    assert "replicas: 0" not in text_in(live, "prod")
    assert live.ok(*ALL).err == "Nothing to promote to prod.\n"


def test_a_version_stays_where_the_next_stage_has_its_own(live):
    own = "  prod:\n    workloads: {web: {image: 'example.com/shop:2.0.fips'}}\n"
    release(live.edit(SPEC, "  prod:\n", own))
    set_in(live, "staging", "workloads.web.image=example.com/shop:2.1")
    live.ok(*ALL)
    assert versions(live, "prod") == {"2.0", "2.0.fips"}


def test_several_projects_move_together_or_not_at_all(live):
    live.project("blog", WIKI.replace("wiki", "blog")).edit(SPEC, "shop:2.0", "shop:3.0")
    live.edit("projects/wiki/project.yaml", "1.0", "2.0")
    assert "no Project 'wkii'" in refused(live, "shop", "wkii", "--to", "staging", status=2)
    live.ok("promote", "shop", "wiki", "shop", "--to", "staging")
    found = [versions(live, "staging", name) for name in ("shop", "wiki", "blog")]
    assert found == [{"3.0"}, {"2.0"}, set()]
    assert "'blog' has not reached 'staging'" in refused(live, "shop", "blog", "--to", "prod")


def test_a_promotion_of_nothing_changes_nothing(live):
    before = live.edit(SPEC, "shop:2.0", "shop:3.0").files()
    assert live.ok(*ALL).err == "Nothing to promote to prod.\n"
    assert live.files() == before
