"""A promoted environment is renamed with its pins."""

import pytest

from tests.support.commands import git
from tests.support.stages import SPEC, refused, released, text_in, versions

FROM_HEAD = ("--from", "HEAD", "--take", "pin", "--reason", "rename")


@pytest.fixture
def renamed(estate):
    """prod runs 1.0, staging 2.0 and dev 3.0. Then prod is called production."""
    released(estate).edit(SPEC, "shop:1.0", "shop:2.0").ok("promote", "shop", "--to", "staging")
    estate.edit(SPEC, "shop:2.0", "shop:3.0").ok("build")
    estate.commit()
    for file in ("platform.yaml", SPEC):
        estate.edit(file, "  prod:", "  production:")
    return estate


def move(estate):
    git(estate.root, "mv", "pins/prod", "pins/production")


def take_from_head(estate):
    estate.ok("promote", "--all", "--to", "production", *FROM_HEAD)


@pytest.mark.parametrize("carry_over", [move, take_from_head])
def test_what_runs_is_carried_over_with_its_override(renamed, carry_over):
    carry_over(renamed)
    report = renamed.merge()
    assert report["findings"] == []
    assert {change["action"] for change in report["changes"]} == {"configured"}
    assert not (renamed.root / "pins/prod").exists()
    for version in ("1.0", "2.0", "3.0"):
        assert versions(renamed, "production") == {version}
        assert "storage: 9Gi" in text_in(renamed, "production")
        for stage in ("production", "staging"):
            renamed.ok("promote", "shop", "--to", stage)
    assert b"formerEnvironment" not in renamed.files()["pins/production/shop/pin.yaml"]


def test_a_rollback_reaches_back_past_the_rename(renamed):
    move(renamed)
    renamed.ok("promote", "shop", "--to", "production")
    renamed.ok("promote", "shop", "--to", "production", *FROM_HEAD)
    assert versions(renamed, "production") == {"1.0"}
    assert "storage: 9Gi" in text_in(renamed, "production")


def test_pins_that_were_left_behind_are_named_and_never_deleted(renamed):
    for stage in ("staging", "production"):
        assert "git mv pins/prod pins/production" in refused(renamed, "--all", "--to", stage)
    assert "git mv pins/prod pins/production" in renamed.ok("build").err


def test_a_first_promotion_does_not_lose_an_override_under_the_old_name(estate):
    released(estate).project("wiki", "environments: {prod: {owner: ops}}")
    estate.ok("promote", "wiki", "--to", "staging")
    for file in ("platform.yaml", SPEC):
        estate.edit(file, "  prod:", "  production:")
    move(estate.edit("projects/wiki/project.yaml", "prod:", "production:"))
    assert "has an override for 'prod'" in refused(estate, "wiki", "--to", "production")
    for stage in ("staging", "production"):
        estate.ok("promote", "wiki", "--to", stage)
    assert "owner: ops" in text_in(estate, "production")
