"""`--source`, and `entries` and `sources` in the settings."""

import pytest

from tests.support.commands import git, render, write_files
from tests.support.loading import contents, git_source, repository
from tests.support.trees import claim, config, flux

SETTINGS = ".render-settings.yaml"
ARTIFACT = {"kind": "OCIRepository", "name": "apps"}
PUBLISHED = repository(
    {"deploy/app/claim.yaml": claim(), "deploy/app/config.yaml": config(), "decoy/app/x.yaml": ""},
    sourceRef=ARTIFACT,
)


def diff(folder, base, head, *flags):
    write_files(folder / "base", contents(base))
    write_files(folder / "head", contents(base | head))
    return render("diff", "base", "head", "--format", "json", *flags, cwd=folder)


def codes(result, severity="error"):
    return {f["code"] for f in result.json["findings"] if f["severity"] == severity}


@pytest.mark.parametrize("name", ["apps", "flux-system/apps"])
def test_a_source_may_be_a_folder_of_the_repository(name, tmp_path):
    removal = {"deploy/app/claim.yaml": None}
    assert codes(diff(tmp_path, PUBLISHED, removal), "warning") == {"not-analysed"}
    assert codes(diff(tmp_path, PUBLISHED, removal, "--source", f"{name}=deploy")) == {"data-loss"}
    settings = {SETTINGS: {"sources": {name: "deploy"}}}
    assert codes(diff(tmp_path, PUBLISHED | settings, removal)) == {"data-loss"}


def test_a_source_may_be_another_checkout(tmp_path):
    write_files(tmp_path / "theirs", contents({"app/x.yaml": claim()}))
    base, removal = repository({}, sourceRef=ARTIFACT), {"clusters/main/app.yaml": None}
    result = diff(tmp_path, base, removal, "--source", "apps=theirs")
    assert [f["file"] for f in result.json["findings"]] == ["./theirs/app/x.yaml"]
    assert codes(result) == {"data-loss"}


def test_only_merged_settings_may_name_a_folder_outside(tmp_path):
    write_files(tmp_path / "theirs", contents({"app/x.yaml": claim()}))
    base, removal = repository({}, sourceRef=ARTIFACT), {"clusters/main/app.yaml": None}
    settings = {SETTINGS: {"sources": {"apps": "../theirs"}}}
    assert codes(diff(tmp_path, base, removal | settings)) == set()
    assert codes(diff(tmp_path, base | settings, removal)) == {"data-loss"}


@pytest.mark.parametrize(
    "settings", [{"sources": {"flux-system": "decoy"}}, {"entries": ["decoy"]}], ids=str
)
def test_a_change_cannot_point_the_check_away_from_itself(settings, tmp_path):
    base = repository({"app/claim.yaml": claim(), "app/c.yaml": config(), "decoy/app/x.yaml": ""})
    assert "data-loss" in codes(diff(tmp_path, base, {SETTINGS: settings, "app/claim.yaml": None}))


def test_the_settings_name_the_entries_once(tmp_path):
    base = {"ops/flux/app.yaml": flux("app"), "app/claim.yaml": claim(), "app/c.yaml": config()}
    assert diff(tmp_path, base, {}).status == 2
    base[f"ops/{SETTINGS}"] = {"entries": ["flux"]}
    result = diff(tmp_path / "again", base, {"app/claim.yaml": None})
    assert codes(result) == {"data-loss"}
    assert "settings" in str(result.json["coverage"][0]["entries"])


@pytest.mark.parametrize(
    ("flag", "cause"), [("apps", "is not [NAMESPACE/]NAME=PATH"), ("a=gone", "no such folder")]
)
def test_a_bad_source_is_refused(flag, cause, tmp_path):
    result = diff(tmp_path, PUBLISHED, {}, "--source", flag)
    assert (result.status, cause in result.err) == (2, True)


@pytest.mark.parametrize("remote", ["https://git.example.com/fork", "https://example.com/theirs"])
def test_a_remote_changes_nothing(remote, tmp_path):
    theirs = git_source("theirs", "https://example.com/theirs")
    files = repository({"app/claim.yaml": claim(), "app/c.yaml": config()}) | {
        "clusters/main/b.yaml": [
            theirs,
            flux("b", sourceRef={"kind": "GitRepository", "name": "theirs"}),
        ]
    }
    write_files(tmp_path, contents(files))
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-qm", "base")
    (tmp_path / "app/claim.yaml").unlink()
    alone = render("diff", "HEAD", "--format", "json", cwd=tmp_path)
    git(tmp_path, "remote", "add", "origin", remote)
    assert render("diff", "HEAD", "--format", "json", cwd=tmp_path) == alone
    assert codes(alone) == {"data-loss"}
