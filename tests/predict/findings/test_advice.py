"""Unsafe edits of specs block, and the fix that the finding names works when followed."""

import re
import shutil

import pytest

from tests.support.estates import Estate

SPEC, PLATFORM = "projects/wiki/project.yaml", "platform.yaml"
NAME, PAGES = "name: wiki\n", "pages: {size: 5Gi, durability: irreplaceable}"
CACHE = "cache: {size: 1Gi, durability: reconstructible"


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    estate = Estate(tmp_path_factory.mktemp("estate"))
    estate.platform("""
        environments:
          dev: {cluster: main, namespaceSuffix: -dev}
          live: {cluster: main}
        durability:
          irreplaceable: {keep: 30, repository: "s3:https://s3.example.com/backups"}
        backup: {secret: backup}
        secrets: {defaultSource: shared}
    """)
    estate.project("other")
    estate.project(
        "wiki",
        f"""
        claims:
          {PAGES}
          {CACHE}}}
        secrets: {{login: {{filled: true}}}}
        workloads: {{web: {{image: "example/wiki:1", mounts: {{/pages: {{claim: pages}}}}}}}}
    """,
    )
    estate.ok("build")
    estate.commit()
    return estate.root


@pytest.fixture
def estate(committed, tmp_path):
    shutil.copytree(committed, tmp_path, dirs_exist_ok=True)
    return Estate(tmp_path)


def alarms(report):
    return {f"{f['code']} {f['id']}": f for f in report["findings"] if f["severity"] != "note"}


def error(estate, code, subject="PersistentVolumeClaim/wiki/pages"):
    found = alarms(estate.diff())[f"{code} {subject}"]
    assert found["severity"] == "error"
    return found


@pytest.mark.parametrize(
    ("path", "old", "new", "code", "advice"),
    [
        (SPEC, NAME, "name: docs\n", "data-abandoned", "`flux.name: live-wiki`"),
        (
            SPEC,
            NAME,
            "name: docs\nnamespace: {name: wiki}\n",
            "data-abandoned",
            "`flux.name: live-wiki`",
        ),
        (SPEC, NAME, NAME + "namespace: {name: docs}\n", "data-abandoned", "`namespace.name`"),
        (SPEC, "pages", "files", "data-abandoned", "`retire: <reason>`"),
        (SPEC, "pages", "files", "claim-replaced", "Keep the name pages"),
        (SPEC, "irreplaceable", "recoverable", "backup-reduced", "`durability`"),
        (SPEC, "irreplaceable", "reconstructible", "protection-dropped", "`durability`"),
        (SPEC, "irreplaceable", "irreplaceable, backup: false", "backup-reduced", "`backup`"),
        (PLATFORM, "keep: 30", "keep: 4", "backup-reduced", "`keep`"),
        (PLATFORM, "/backups", "/elsewhere", "backup-reduced", "`repository`"),
        (PLATFORM, "live:", "production:", "data-abandoned", "`flux.name: live-wiki`"),
        (
            PLATFORM,
            "{cluster: main}",
            "{cluster: main, ephemeral: true}",
            "protection-dropped",
            "`ephemeral`",
        ),
        (PLATFORM, "{cluster: main}", "{cluster: edge}", "data-abandoned", "change cluster"),
        (PLATFORM, "cluster: main", "cluster: edge", "data-abandoned", "change cluster"),
    ],
)
def test_an_unsafe_edit_blocks(estate, path, old, new, code, advice):
    assert advice in error(estate.edit(path, old, new), code)["fix"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (SPEC, "wiki:1", "wiki:2"),
        (SPEC, "reconstructible", "recoverable"),
        (SPEC, f"  {CACHE}}}\n", ""),
        (SPEC, "irreplaceable", "irreplaceable, createOnly: true"),
        (SPEC, NAME, NAME + "dependsOn: [other, flux-system/theirs]\n"),
        (PLATFORM, "keep: 30", "keep: 100"),
    ],
)
def test_an_everyday_edit_is_quiet(estate, path, old, new):
    report = estate.edit(path, old, new).diff()
    assert report["changes"]
    assert alarms(report) == {}


def test_a_deleted_spec_blocks_and_a_retirement_is_quiet(estate):
    spec = (estate.root / SPEC).read_bytes()
    (estate.root / SPEC).unlink()
    assert "`retire: <reason>`" in error(estate, "data-abandoned")["fix"]
    assert alarms(estate.write({SPEC: spec + b"retire: done\n"}).merge()) == {}
    (estate.root / SPEC).unlink()
    report = estate.merge()
    assert alarms(report) == {}
    assert "data-loss" in {found["code"] for found in report["findings"]}


def test_a_renamed_project_passes_with_the_names_that_the_fix_gives(estate):
    names = "{dev: {flux: {name: dev-wiki}}, live: {flux: {name: live-wiki}}}"
    estate.edit(SPEC, NAME, f"name: docs\nnamespace: {{name: wiki}}\nenvironments: {names}\n")
    assert alarms(estate.diff()) == {}


def test_a_renamed_environment_passes_with_the_names_that_the_fix_gives(estate):
    estate.edit(PLATFORM, "live:", "production:")
    for name in ("wiki", "other"):
        override = f"environments: {{production: {{flux: {{name: live-{name}}}}}}}\n"
        estate.edit(f"projects/{name}/project.yaml", f"name: {name}\n", f"name: {name}\n{override}")
    assert alarms(estate.diff()) == {}


def test_pinning_a_live_environment_passes_with_the_commands_that_the_fixes_give(estate):
    estate.edit(PLATFORM, "{cluster: main}", "{cluster: main, promoteFrom: dev}")
    for name in ("wiki", "other"):
        fix = error(estate, "data-abandoned", f"Namespace/{name}")["fix"]
        command = re.search(r"`render (promote [^`]+)`", fix)[1]
        estate.ok(*command.replace("REV", "HEAD").split())
    assert alarms(estate.diff()) == {}


def test_create_only_with_a_first_mark_passes_in_two_merges(estate):
    estate.edit(SPEC, CACHE, CACHE + ", createOnly: true")
    fix = error(estate, "mark-never-lands", "PersistentVolumeClaim/wiki/cache")["fix"]
    assert "without `createOnly`" in fix
    estate.edit(SPEC, "reconstructible, createOnly: true", "recoverable, backup: false").merge()
    assert (
        alarms(estate.edit(SPEC, "backup: false", "backup: false, createOnly: true").diff()) == {}
    )


def test_a_retirement_can_be_undone(estate):
    estate.edit(SPEC, NAME, NAME + "retire: done\n").merge()
    assert alarms(estate.edit(SPEC, "retire: done\n", "").diff()) == {}


def test_switching_the_guard_off_is_a_warning(estate):
    estate.edit(PLATFORM, "backup: {", "guard: true\nbackup: {").merge()
    [found] = alarms(estate.edit(PLATFORM, "guard: true\n", "").diff()).values()
    assert (found["code"], found["severity"]) == ("protection-dropped", "warning")
