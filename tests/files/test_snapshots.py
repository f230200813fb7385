import os
import tracemalloc

import pytest

from render.files.commits import CommitSnapshot
from render.files.folders import FolderSnapshot, WorkingTree
from render.files.git import Repository
from render.files.snapshot import changed_paths
from tests.support.commands import git, snapshot


def commit_of(estate, revision="HEAD"):
    return CommitSnapshot(
        revision, Repository(estate.root), git(estate.root, "rev-parse", revision)
    )


def working_tree(estate):
    return WorkingTree("here", estate.root, Repository(estate.root))


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("head", ["commit", "working tree", "folder"])
def test_changed_paths(estate, head):
    estate.write({"same": "1", "a/edited": "1", "gone": "1", "trusted": "1", "becomes-link": "1"})
    for link in ("link", "same-link"):
        (estate.root / link).symlink_to("a")
    estate.commit()
    base = commit_of(estate)
    for name in ("gone", "link", "becomes-link"):
        (estate.root / name).unlink()
    for link in ("link", "becomes-link"):
        (estate.root / link).symlink_to("same")
    estate.write({"a/edited": "2", "new": "1", "trusted": "2"})
    if head == "commit":
        estate.commit()
    git(estate.root, "update-index", "--assume-unchanged", "trusted")
    side = {
        "commit": commit_of(estate),
        "working tree": working_tree(estate),
        "folder": FolderSnapshot("", estate.root),
    }[head]
    changed = {"a/edited", "gone", "new", "link", "becomes-link", "trusted"}
    assert changed_paths(base, side) == changed_paths(side, base) == changed


def test_commits_are_compared_without_reading_a_file(estate, monkeypatch):
    estate.write({"a": "1", "b": "1"}).commit()
    git(estate.root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    git(estate.root, "commit", "--message=add")
    git(estate.root, "update-index", "--cacheinfo", f"160000,{'2' * 40},vendor")
    git(estate.write({"a": "2"}).root, "commit", "--message=move", "--include", "a")
    monkeypatch.delattr(Repository, "blobs")
    assert changed_paths(commit_of(estate, "HEAD~"), commit_of(estate)) == {"a", "vendor"}


def test_ancestors_follow_first_parents(estate):
    estate.write({"a": "first"}).commit()
    git(estate.root, "switch", "--create", "topic")
    estate.write({"a": "on the branch"}).commit()
    git(estate.root, "switch", "main")
    estate.write({"a": "second"}).commit()
    git(estate.root, "merge", "--strategy=ours", "--no-edit", "topic")
    assert [side.read("a") for side in commit_of(estate).ancestors()] == [b"second", b"first"]
    assert not list(snapshot({}).ancestors())


@pytest.mark.parametrize("opened", [commit_of, working_tree])
def test_a_search_does_not_hold_the_files_in_memory(estate, monkeypatch, opened):
    monkeypatch.setattr("render.limits.KEPT_BYTES", 200_000)
    estate.write({f"{n}.yaml": b"%02d" % n * 50_000 for n in range(50)}).commit()
    side = opened(estate)
    tracemalloc.start()
    ends = {path: data[-2:] for path, data in side.yaml_files.items()}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ends == {f"{n}.yaml": b"%02d" % n for n in range(50)}
    assert peak < 1_500_000


@pytest.mark.parametrize(
    ("autocrlf", "attributes"),
    [
        ("true", ""),
        ("input", ""),
        ("false", ""),
        ("false", "* text"),
        ("true", "* -text"),
        ("false", "* text=auto eol=crlf"),
        ("false", "* eol=crlf"),
    ],
)
def test_the_working_tree_reads_as_git_would_commit_it(estate, autocrlf, attributes):
    estate.write({"lf": b"a\n", "crlf": b"a\r\n"}).commit()
    git(estate.root, "config", "core.autocrlf", autocrlf)
    names = ("lf", "crlf", "new", "binary")
    estate.write({".gitattributes": attributes, **dict.fromkeys(names, b"b\r\nc\r\n")})
    side = working_tree(estate.write({"binary": b"\0\r\n"}))
    read = {name: side.read(name) for name in names}
    estate.commit()
    assert read == {name: commit_of(estate).read(name) for name in names}
