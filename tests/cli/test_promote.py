import shutil

import pytest
import yaml

from tests.support.estates import project
from tests.support.stages import refused, stages_of

SETTINGS = "projects/notes/config/settings.toml"
APPROVED = ("--approved-by", "release-team")


@pytest.fixture
def live(estate):
    """The full estate, in every stage."""
    estate.copy("full").ok("promote", "--all", "--to", "staging")
    estate.ok("promote", "--all", "--to", "production", *APPROVED)
    return estate


def changed_stages(estate, *command):
    before = estate.files("rendered")
    estate.ok(*command)
    estate.ok("build", "--check")
    names = {name for name, _ in before.items() ^ estate.files("rendered").items()}
    return {
        name.split("/")[1] if name[0] == "p" else name.split("/")[2].split("-")[0] for name in names
    }


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (SETTINGS, "20", "50"),
        ("tiers/quota.yaml.j2", "128Mi", "256Mi"),
        ("platform.yaml", "memory: 8Gi", "memory: 9Gi"),
    ],
)
def test_an_edit_moves_one_stage_at_a_time(live, file, old, new):
    assert changed_stages(live.edit(file, old, new), "build") == {"dev", "preview"}
    assert stages_of(live, "notes")["staging"]["files"] == [file]
    assert changed_stages(live, "promote", "notes", "--to", "production", *APPROVED) == set()
    assert changed_stages(live, "promote", "notes", "--to", "staging") == {"staging"}
    assert "--approved-by" in refused(live, "notes", "--to", "production")
    assert changed_stages(live, "promote", "notes", "--to", "production", *APPROVED) == {
        "production"
    }
    assert {stage["state"] for stage in stages_of(live, "notes").values()} == {"current"}
    assert stages_of(live, "notes")["production"]["approvedBy"] == "release-team"


def test_a_new_edit_starts_again_from_the_first_stage(live):
    live.edit(SETTINGS, "20", "21").ok("promote", "notes", "--to", "staging")
    live.edit(SETTINGS, "21", "22").ok("promote", "notes", "--to", "production", *APPROVED)
    assert b"page_size = 21" in live.files()["rendered/projects/production/notes/configs.yaml"]
    table = live.ok("status").out
    assert f"notes in production differs from the specs in: {SETTINGS}" in table
    assert table.splitlines()[0].split() == ["PROJECT", "preview", "dev", "staging", "production"]


def test_stages_and_dependencies_come_in_order(estate):
    estate.copy("full")
    assert "promote notes --to staging" in refused(estate, "notes", "--to", "production", *APPROVED)
    assert "promote data --to staging" in refused(estate, "notes", "--to", "staging")
    assert "promote shared-secrets --to staging" in refused(estate, "data", "--to", "staging")
    said = estate.ok("promote", "--all", "--to", "staging").err
    assert said.index("d shared-secrets") < said.index("d data") < said.index("d notes")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--to", "staging"],
        ["notes", "--all", "--to", "staging"],
        ["note", "--to", "staging"],
        ["../notes", "--to", "staging"],
        ["notes", "--to", "stage"],
        ["notes", "--to", "dev"],
        ["notes", "--to", "staging", "--from", "HEAD"],
        ["notes", "--to", "staging", "--from", "HEAD", "--reason", "no repository"],
    ],
)
def test_bad_usage(estate, arguments):
    assert "fix: " in refused(estate.copy("full"), *arguments, status=2)


def test_a_result_that_would_not_render_is_refused_whole(live):
    live.edit("projects/cache/project.yaml", "2.1.0", "2.2.0")
    live.edit("projects/notes/project.yaml", "  staging:\n", "  staging:\n    dependsOn: [gone]\n")
    assert "would not render: there is no Project 'gone'" in refused(
        live, "--all", "--to", "staging"
    )


@pytest.mark.parametrize("damage", ["edit", "add", "remove", "record", "copy"])
def test_an_edited_pin_is_refused_and_promoting_over_it_mends_it(live, damage):
    whole, pin = live.files(), "pins/staging/notes"
    if damage == "edit":
        live.edit(f"{pin}/files/{SETTINGS}", "20", "99")
    elif damage == "add":
        live.write({f"{pin}/files/projects/more.yaml": "kind: Claim"})
    elif damage == "remove":
        (live.root / pin / "pin.yaml").unlink()
    elif damage == "record":
        live.edit(f"{pin}/pin.yaml", "  projects/notes/config/", "  ../../../../")
    else:
        shutil.copy(live.root / "pins/production/notes/pin.yaml", live.root / pin)
    assert "[pin-modified]" in live.errors()
    assert "[pin-modified]" in refused(live, "notes", "--to", "production", *APPROVED, status=2)
    live.ok("promote", "notes", "--to", "staging")
    assert live.files() == whole


def promote_everywhere(estate):
    estate.ok("promote", "notes", "--to", "staging")
    estate.commit()
    estate.ok("promote", "notes", "--to", "production", *APPROVED)
    estate.commit()


@pytest.mark.parametrize("revision", ["HEAD~2", "HEAD~1"], ids=["its-specs", "its-pin"])
def test_a_rollback_restores_the_earlier_bytes(live, revision):
    earlier = live.files("rendered/projects/production")
    live.commit()
    promote_everywhere(live.edit(SETTINGS, "20", "50"))
    assert live.files("rendered/projects/production") != earlier
    rollback = ("notes", "--to", "production", "--from", revision, "--reason", "slow: really")
    assert "--approved-by" in refused(live, *rollback)
    for _ in range(2):
        live.ok("promote", *rollback, *APPROVED)
        assert live.files("rendered/projects/production") == earlier
    assert (
        yaml.safe_load(live.files()["pins/production/notes/pin.yaml"])["reason"] == "slow: really"
    )


def test_where_a_revision_offers_two_things_it_asks(live):
    live.edit(SETTINGS, "20", "30").commit()
    live.edit(SETTINGS, "30", "40").ok("promote", "notes", "--to", "staging")
    command = ("notes", "--to", "staging", "--from", "HEAD", "--reason", "why")
    assert "--take" in refused(live, *command)
    for take, size in (("pin", b"= 20"), ("specs", b"= 30")):
        live.ok("promote", *command, "--take", take)
        assert size in live.files()["rendered/projects/staging/notes/configs.yaml"]


def test_a_pin_renders_until_its_removal_is_promoted(live):
    shutil.rmtree(live.root / "projects/cache")
    assert changed_stages(live, "build") == {"dev", "preview"}
    assert stages_of(live, "cache")["staging"]["state"] == "removal-pending"
    assert changed_stages(live, "promote", "cache", "--to", "staging") == {"staging"}
    assert not (live.root / "pins/staging/cache").exists()


def test_copies_that_nothing_uses_are_cleaned_up(live):
    live.edit("projects/notes/project.yaml", "files: [config/settings.toml]", "values: {A: b}")
    (live.root / SETTINGS).unlink()
    live.edit("platform.yaml", "promoteFrom: staging, approval: manual, ", "")
    live.ok("promote", "notes", "--to", "staging")
    assert not (live.root / "pins/staging/notes/files/projects/notes/config").exists()
    assert not (live.root / "pins/production").exists()


def test_a_pin_holds_only_its_own_documents_and_its_claims(estate):
    estate.platform("environments: {dev: {namespaceSuffix: -dev}, live: {promoteFrom: dev}}")
    claim = "apiVersion: render/v1\nkind: Claim\nname: c\nproject: b\nsize: 1Gi\n"
    claim += "durability: recoverable"
    estate.write(
        {"projects/all.yaml": f"{project('a')}---\n{project('b')}--- # its claim\n{claim}"}
    )
    estate.ok("promote", "--all", "--to", "live")
    assert "PersistentVolumeClaim/b/c" in estate.objects()
    estate.edit("projects/all.yaml", "1Gi", "2Gi")
    assert [stages_of(estate, name)["live"]["state"] for name in "ab"] == ["current", "behind"]


def test_sops_files_manifests_and_patches_are_pinned(estate):
    estate.copy("fields").ok("promote", "--all", "--to", "live", *APPROVED)
    pinned = estate.files("rendered/projects/live")
    for name in ("shop", "vault", "mailer"):
        shutil.rmtree(estate.root / "projects" / name)
    estate.ok("build")
    assert estate.files("rendered/projects/live") == pinned
