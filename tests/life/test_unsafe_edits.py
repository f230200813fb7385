"""Each careless edit blocks, and passes once the finding's fix is followed."""

import pytest

from tests.support.commands import git

SPEC = "projects/notes/project.yaml"
RETIRE = ("owner:", "retire: done\nowner:")


@pytest.fixture
def live(estate):
    estate.copy("starter").commit()
    return estate


def blocks(estate, code, advice):
    report = estate.diff()
    fixes = [f["fix"] for f in report["findings"] if (f["code"], f["severity"]) == (code, "error")]
    assert report["blocked"]
    assert any(advice in fix for fix in fixes), report["findings"]
    return report


def undo(estate):
    git(estate.root, "reset", "--hard")
    git(estate.root, "clean", "-fd")
    return estate


def edit_both(estate, old, new):
    for name in ("data", "notes"):
        estate.edit(f"projects/{name}/project.yaml", old, new.replace("NAME", name))
    return estate


def test_deleting_a_spec(live):
    (live.root / SPEC).unlink()
    blocks(live, "data-abandoned", "first merge `retire: <reason>`")
    undo(live).edit(SPEC, *RETIRE).merge()
    (live.root / SPEC).unlink()
    live.merge()


def test_renaming_a_project(live):
    blocks(live.edit(SPEC, ": notes\n", ": memo\n"), "data-abandoned", "`namespace.name: notes`")
    live.edit(SPEC, "owner:", "namespace: {name: notes}\nowner:")
    blocks(live, "data-abandoned", "`flux.name: default-notes`")
    live.edit(SPEC, "owner:", "flux: {name: default-notes}\nowner:").merge()


def test_renaming_a_namespace(live):
    text = (live.root / SPEC).read_text()
    live.edit(SPEC, "owner:", "namespace: {name: memo}\nowner:")
    blocks(live, "data-abandoned", "add a second Project in the new namespace")
    undo(live).write({"projects/memo.yaml": text.replace(": notes\n", ": memo\n")}).merge()
    live.edit(SPEC, *RETIRE).merge()
    (live.root / SPEC).unlink()
    live.merge()


def test_renaming_a_claim(live):
    blocks(live.edit(SPEC, ": uploads", ": files"), "claim-replaced", "beside the old one")
    new_claim = "claims:\n  files: {size: 50Gi, durability: recoverable}\n"
    undo(live).edit(SPEC, "claims:\n", new_claim).merge()
    live.edit(SPEC, "claim: uploads", "claim: files").merge()


def test_renaming_an_environment(live):
    blocks(live.platform("environments: {live: {}}"), "data-abandoned", "`flux.name: default-data`")
    edit_both(live, "owner:", "flux: {name: default-NAME}\nowner:").merge()


def test_lowering_a_class_to_reconstructible(live):
    lower = (SPEC, "durability: recoverable", "durability: reconstructible")
    blocks(live.edit(*lower), "protection-dropped", "`retire: <reason>`")
    undo(live).edit(SPEC, "name: uploads", "name: uploads\nretire: a cache now").merge()
    live.edit(*lower).edit(SPEC, "retire: a cache now\n", "").merge()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("platform.yaml", "keep: 90", "keep: 9"),
        ("platform.yaml", "s3.example.com/backups", "s3.example.com/other"),
        (SPEC, "irreplaceable", "recoverable"),
    ],
)
def test_reducing_a_backup(estate, file, old, new):
    estate.copy("full").commit()
    report = blocks(estate.edit(file, old, new), "backup-reduced", "accept this finding")
    lines = [
        f"- {{cluster: lab, code: {f['code']}, id: {f['id']}, reason: agreed}}\n"
        for f in report["findings"]
        if f["severity"] == "error"
    ]
    estate.write({".render-accept.yaml": "".join(lines)}).merge()


def test_making_an_environment_ephemeral(live):
    ephemeral = "environments: {default: {ephemeral: true}}"
    blocks(live.platform(ephemeral), "protection-dropped", "first merge `retire: <reason>`")
    edit_both(undo(live), *RETIRE).merge()
    live.platform(ephemeral).merge()


def test_changing_a_cluster(live):
    live.platform("environments: {default: {cluster: new}}")
    blocks(live, "data-abandoned", "Keep default on main until its data is on new")
    live.platform("environments: {default: {}, next: {cluster: new}}").merge()
    edit_both(live, "owner:", "environments: {default: {retire: moved}}\nowner:").merge()
    edit_both(live, "retire: moved", "enabled: false").merge()


def test_adding_promote_from_to_a_live_environment(live):
    live.platform("environments: {dev: {cluster: lab}, default: {promoteFrom: dev}}")
    blocks(live, "data-abandoned", "--to default --from REV --reason TEXT")
    for name in ("data", "notes"):
        live.ok("promote", name, "--to", "default", "--from", "HEAD", "--reason", "first pins")
    assert {change["cluster"] for change in live.merge()["changes"]} == {"lab"}


def test_adding_create_only_together_with_a_first_mark(live):
    live.edit(SPEC, "reconstructible}", "recoverable, createOnly: true}")
    blocks(live, "mark-never-lands", "First merge it without `createOnly`")
    live.edit(SPEC, ", createOnly: true}", " }").merge()
    live.edit(SPEC, "recoverable }", "recoverable, createOnly: true}").merge()


def test_a_new_default_source_warns_that_the_copies_stay(estate):
    estate.copy("full").commit()
    report = estate.edit("platform.yaml", "Source: shared-secrets", "Source: vault").merge()
    fixes = {f["fix"] for f in report["findings"] if f["code"] == "change-skipped"}
    assert ["Delete the copy" in fix for fix in fixes] == [True]
