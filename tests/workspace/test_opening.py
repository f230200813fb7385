import os
import shutil

import pytest

from render.diagnostics import InputError
from render.predict.build.outcome import Built
from render.workspace.opening import open_side, open_sides
from tests.support.commands import git, render, write_files
from tests.support.loading import SYNC, bootstrap, clusters, contents, repository
from tests.support.trees import claim, config, flux, namespace

WITH_CLAIM = repository({"app/namespace.yaml": namespace(), "app/claim.yaml": claim()})
LOST = [("data-loss", "PersistentVolumeClaim/data/pg")]


@pytest.fixture(autouse=True)
def _no_ci(monkeypatch):
    for name in ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_DEFAULT_BRANCH"):
        monkeypatch.delenv(name, raising=False)


def commit(folder, files=None):
    write_files(folder, contents(files or {}))
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "change")


def new_repository(folder, files=WITH_CLAIM, branch="main"):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "--quiet", "--initial-branch", branch)
    if files:
        commit(folder, files)
    return folder


def drop_claim_on_a_branch(folder):
    git(folder, "switch", "--quiet", "--create", "topic")
    (folder / "app/claim.yaml").unlink()
    commit(folder)


def diff(*arguments, cwd):
    return render("diff", *arguments, "--format", "json", cwd=cwd)


def errors(result):
    assert result.status in (0, 1), result.err
    return [(f["code"], f["id"]) for f in result.json["findings"] if f["severity"] == "error"]


def refusal(result):
    assert (result.status, result.out) == (2, "")
    return result.err


def estate(folder, prefix):
    """An estate's rendered tree in `folder`, whose Kustomization's path starts with `prefix`."""
    return {
        f"{folder}/rendered/clusters/main/dev-db.yaml": f"""\
            apiVersion: kustomize.toolkit.fluxcd.io/v1
            kind: Kustomization
            metadata: {{name: dev-db, namespace: flux-system}}
            spec:
              path: ./{prefix}rendered/projects/dev/db
              prune: true
              sourceRef: {{kind: GitRepository, name: fleet}}
            """,
        f"{folder}/rendered/projects/dev/db/namespace.yaml": namespace(),
        f"{folder}/rendered/projects/dev/db/claims.yaml": claim(),
    }


def test_the_default_is_the_merge_base_against_the_working_tree(tmp_path):
    new_repository(tmp_path)
    git(tmp_path, "branch", "topic")
    commit(tmp_path, {"app/later.yaml": claim("added-on-main")})
    git(tmp_path, "switch", "--quiet", "topic")
    (tmp_path / "app/claim.yaml").unlink()
    write_files(tmp_path, contents({"app/untracked.yaml": config("untracked")}))
    write_files(tmp_path, contents({"app/ignored.yaml": "{", ".gitignore": "ignored.yaml"}))

    changes = diff(cwd=tmp_path / "app").json["changes"]

    assert {change["id"]: change["action"] for change in changes} == {
        "ConfigMap/data/untracked": "created",
        "PersistentVolumeClaim/data/pg": "deleted",
    }


def test_neither_the_index_nor_the_working_tree_is_touched(tmp_path):
    drop_claim_on_a_branch(new_repository(tmp_path))
    os.utime(tmp_path / "app/namespace.yaml", (1, 1))

    def snapshot():
        files = (path for path in tmp_path.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    before = snapshot()
    assert errors(diff(cwd=tmp_path)) == LOST
    assert snapshot() == before


@pytest.mark.parametrize(
    "arguments",
    [["main"], ["main", "topic"], ["HEAD^", "."], ["main..topic"], ["main...topic"], ["."]],
)
def test_ways_to_name_the_sides(tmp_path, arguments):
    drop_claim_on_a_branch(new_repository(tmp_path))
    assert errors(diff(*arguments, cwd=tmp_path)) == LOST


def test_a_bare_repository_compares_revisions_only(tmp_path):
    drop_claim_on_a_branch(new_repository(tmp_path / "work"))
    git(tmp_path, "clone", "--quiet", "--bare", "work", "bare")
    assert errors(diff("main", "HEAD", cwd=tmp_path / "bare")) == LOST
    assert "no working tree" in refusal(diff("main", cwd=tmp_path / "bare"))


def test_the_remote_names_the_default_branch(tmp_path):
    new_repository(tmp_path / "origin", branch="live")
    git(tmp_path, "clone", "--quiet", "origin", "clone")
    drop_claim_on_a_branch(tmp_path / "clone")
    git(tmp_path / "clone", "branch", "main")
    assert errors(diff(cwd=tmp_path / "clone")) == LOST


def test_an_unknown_default_branch_is_asked_for(tmp_path, monkeypatch):
    drop_claim_on_a_branch(new_repository(tmp_path, branch="live"))
    assert "render diff BRANCH" in refusal(diff(cwd=tmp_path))
    monkeypatch.setenv("GITHUB_BASE_REF", "live")
    assert errors(diff(cwd=tmp_path)) == LOST


@pytest.mark.parametrize("arguments", [[], ["HEAD^", "HEAD"], ["origin/main"]])
@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_never_passes_for_want_of_a_base(tmp_path, arguments, branches):
    origin = new_repository(tmp_path / "origin")
    drop_claim_on_a_branch(origin)
    git(tmp_path, "clone", "--quiet", "--depth=1", branches, origin.as_uri(), "clone")

    result = diff(*arguments, cwd=tmp_path / "clone")

    if (arguments, branches) == (["origin/main"], "--no-single-branch"):
        assert errors(result) == LOST
    else:
        assert "[shallow-clone]" in refusal(result)
        assert "fetch-depth: 0" in result.err


def test_an_unknown_revision_gets_a_suggestion(tmp_path):
    message = refusal(diff("mian", cwd=new_repository(tmp_path)))
    assert "[unknown-revision]" in message
    assert "did you mean 'main'?" in message


def test_a_revision_is_never_an_option_of_git(tmp_path, monkeypatch):
    monkeypatch.chdir(new_repository(tmp_path))
    with pytest.raises(InputError, match="unknown-revision"):
        open_sides("--all", None)


def test_a_name_that_is_both_a_folder_and_a_branch_is_refused(tmp_path):
    git(new_repository(tmp_path), "branch", "app")
    assert "both a folder and a Git revision" in refusal(diff("app", cwd=tmp_path))


@pytest.mark.parametrize("committed", [False, True])
def test_a_first_commit_creates_everything(tmp_path, committed):
    new_repository(tmp_path, WITH_CLAIM if committed else None)
    write_files(tmp_path, contents(WITH_CLAIM))
    result = diff(*(["HEAD^", "HEAD"] if committed else []), cwd=tmp_path)
    assert result.status == 0
    assert {change["action"] for change in result.json["changes"]} == {"created"}


def test_outside_git_two_folders_are_needed(tmp_path):
    assert "name two folders" in refusal(diff(cwd=tmp_path))
    assert "'nope' is not a folder" in refusal(diff(".", "nope", cwd=tmp_path))


@pytest.mark.parametrize("prefix", ["ops/deploy/", ""])
@pytest.mark.parametrize(
    ("cwd", "arguments"),
    [
        ("repo", []),
        ("repo/ops/deploy", []),
        ("repo/ops/deploy", ["main", "."]),
        ("repo", ["ops/deploy"]),
        ("repo", ["main", "ops/deploy"]),
        ("repo/ops/deploy", ["--entry", "rendered/clusters/main"]),
        ("repo/ops/deploy", ["--entry", "ops/deploy/rendered/clusters/main"]),
        ("repo/ops/deploy", ["../../../old-estate"]),
        (".", ["old-estate", "repo/ops/deploy"]),
        (".", ["old-repo", "repo"]),
        (".", ["old-repo", "repo/ops/deploy"]),
        (".", ["old-estate", "repo"]),
    ],
)
def test_an_estate_in_a_subfolder(tmp_path, prefix, cwd, arguments):
    root = new_repository(tmp_path / "repo", estate("ops/deploy", prefix))
    shutil.copytree(root / "ops/deploy", tmp_path / "old-estate")
    shutil.copytree(root / "ops", tmp_path / "old-repo/ops")
    (root / "ops/deploy/rendered/projects/dev/db/claims.yaml").unlink()

    result = diff(*arguments, cwd=tmp_path / cwd)

    assert errors(result) == LOST
    assert [change["cluster"] for change in result.json["changes"]] == ["main"]


def test_working_in_one_estate_leaves_its_neighbour_out(tmp_path):
    new_repository(tmp_path, estate("one", "") | estate("two", ""))
    (tmp_path / "two/rendered/projects/dev/db/claims.yaml").unlink()
    assert errors(diff(cwd=tmp_path / "one")) == []
    assert errors(diff(cwd=tmp_path / "two")) == errors(diff(cwd=tmp_path)) == LOST


@pytest.mark.parametrize("ignored", ["", "before\nafter\n"])
def test_two_copies_inside_some_repository_are_each_a_root(tmp_path, ignored):
    new_repository(tmp_path, {".gitignore": ignored})
    write_files(tmp_path / "before", contents(WITH_CLAIM))
    write_files(tmp_path / "after", contents(WITH_CLAIM | {"app/claim.yaml": None}))
    assert errors(diff("before", "after", cwd=tmp_path)) == LOST


def test_an_empty_folder_in_the_repository_is_an_empty_side(tmp_path):
    (new_repository(tmp_path) / "empty").mkdir()
    for arguments in (["empty", "."], ["empty"], ["empty", "main"]):
        changes = diff(*arguments, cwd=tmp_path).json["changes"]
        assert {change["action"] for change in changes} == {"created"}


def test_a_part_of_a_repository_is_read_from_its_root(tmp_path):
    [tree] = clusters(open_side(str(new_repository(tmp_path) / "clusters/main"))).values()
    assert [type(applier.build) for applier in tree.values()] == [Built, Built]


def test_a_sparse_checkout_deletes_nothing(tmp_path):
    git(new_repository(tmp_path), "sparse-checkout", "set", "clusters")
    assert not (tmp_path / "app").exists()
    assert diff(cwd=tmp_path).json["changes"] == []


def test_a_file_that_git_is_told_to_trust_is_read_all_the_same(tmp_path):
    git(new_repository(tmp_path), "update-index", "--assume-unchanged", "app/claim.yaml")
    (tmp_path / "app/claim.yaml").write_text("")
    assert errors(diff(cwd=tmp_path)) == LOST


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("state", ["folder", "untracked", "committed"])
def test_symbolic_links_are_never_followed(tmp_path, state):
    write_files(tmp_path / "outside", contents({"private.yaml": config("private")}))
    root = write_files(tmp_path / "repo", contents(WITH_CLAIM))
    shutil.copytree(root, tmp_path / "base")
    if state != "folder":
        new_repository(root)
    (root / "app/file.yaml").symlink_to(tmp_path / "outside/private.yaml")
    (root / "app/folder").symlink_to(tmp_path / "outside")
    (root / "linked").symlink_to(tmp_path / "outside")
    write_files(root, contents({"clusters/main/linked.yaml": flux("linked")}))
    if state == "committed":
        commit(root)
    sides = {"folder": ["../base", "."], "untracked": [], "committed": ["HEAD^", "HEAD"]}[state]

    result = diff(*sides, cwd=root)

    assert "private" not in result.out
    assert errors(result) == [("build-fails", "Kustomization/flux-system/linked")]
    assert "symbolic link" in result.out


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_links_text_can_be_read(tmp_path, monkeypatch):
    monkeypatch.chdir(new_repository(tmp_path))
    (tmp_path / "app/link").symlink_to("../clusters")
    commit(tmp_path)
    for side in open_sides("HEAD", None):
        assert {link: side.link_target(link).rstrip("/") for link in side.links} == {
            "app/link": "../clusters"
        }


@pytest.mark.parametrize(("fetched", "code"), [(True, "not-analysed"), (False, "build-fails")])
def test_a_submodule_is_there_only_if_flux_fetches_it(tmp_path, fetched, code):
    files = {
        SYNC: bootstrap(recurseSubmodules=fetched),
        "clusters/main/vendor.yaml": flux("vendor", "vendor/x"),
    }
    new_repository(tmp_path, WITH_CLAIM | files)
    git(tmp_path, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    git(tmp_path, "commit", "--quiet", "--message", "add")
    audited = render("audit", "--format=json", cwd=tmp_path).json["findings"]
    [found] = (one for one in audited if one["id"] == "Kustomization/flux-system/vendor")
    assert (found["code"], "submodule" in found["message"]) == (code, True)
    (tmp_path / "vendor").mkdir()
    assert diff("HEAD", cwd=tmp_path).json["findings"] == []
    git(tmp_path, "update-index", "--cacheinfo", f"160000,{'2' * 40},vendor")
    report = diff("HEAD", cwd=tmp_path).json
    assert not report["complete"]
    assert [(one["id"], one["file"]) for one in report["findings"]] == [(found["id"], "vendor")]


def test_odd_file_names_read_alike_from_git_and_from_disk(tmp_path):
    new_repository(tmp_path, WITH_CLAIM | {"app/größe & 'x'/a b.yaml": config()})
    assert diff(cwd=tmp_path).json["changes"] == []
    assert "ConfigMap/data/settings" in diff("HEAD^", "HEAD", cwd=tmp_path).out


@pytest.mark.parametrize("arguments", [["fleet"], ["fleet/app"], ["main", "fleet"]])
def test_a_submodule_is_compared_with_its_own_history(tmp_path, arguments):
    new_repository(tmp_path / "fleet")
    top = new_repository(tmp_path / "top", None)
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", "../fleet", "fleet")
    commit(top)
    (top / "fleet/app/claim.yaml").unlink()
    assert errors(diff(*arguments, cwd=top)) == LOST
