"""Which two commits a workflow run compares. What a shallow checkout lacks is fetched."""

import os
import subprocess
from typing import Any

_MERGER = {
    f"GIT_{role}_{field}": "render"
    for role in ("AUTHOR", "COMMITTER")
    for field in ("NAME", "EMAIL")
}


class NoRevision(Exception):
    """With the cause and the fix."""


def to_compare(event: dict[str, Any], named_base: str) -> tuple[str, str]:
    """Give the base and the head. Raises NoRevision."""
    if not _known("HEAD"):
        raise NoRevision("No repository is checked out here. Run actions/checkout first.")
    head, base = _commit("HEAD"), ""
    default_branch = event.get("repository", {}).get("default_branch")
    if "pull_request" in event:
        head = _merge_result(event["pull_request"], event.get("action"))
    elif "merge_group" in event:
        base = event["merge_group"]["base_sha"]
    elif not named_base and default_branch not in (None, os.environ.get("GITHUB_REF_NAME")):
        head = _merge(default_branch, head)
    elif event.get("before", "").strip("0"):  # all zeros for a branch's first push
        base = event["before"]
    base = _commit(named_base or base or next(iter(_parents(head)), head))
    # Behind a suspension or a broken build, only the history shows what Flux last applied.
    if _is_shallow():
        _fetch(base)
    return base, head


def _merge_result(pull: dict[str, Any], action: str | None) -> str:
    """Take GitHub's own merge commit if it is checked out, as by default, or else make one.

    After an edit, that commit may still be the merge into the former target branch.
    """
    if action != "edited" and _parents("HEAD")[1:] == [pull["head"]["sha"]]:
        return _commit("HEAD")
    return _merge(pull["base"]["ref"], pull["head"]["sha"])


def _merge(branch: str, change: str) -> str:
    """Make a merge commit on no branch. The working tree and the index stay as they are."""
    if _is_shallow():
        target = _fetch(f"refs/heads/{branch}")
    else:
        target = _known(f"refs/remotes/origin/{branch}") or _fetch(f"refs/heads/{branch}")
    if not _known(change):
        _fetch(change)
    tree = _git("merge-tree", "--write-tree", target, change)
    merged = tree and _git("commit-tree", "-m", "Merge", "-p", target, "-p", change, tree)
    if not merged:
        raise NoRevision(f"The change does not merge into {branch}. Resolve its conflicts.")
    return merged


def _commit(revision: str) -> str:
    found = _known(revision) or _known(f"origin/{revision}")
    return found or _fetch(revision.removeprefix("origin/"))


def _known(revision: str) -> str | None:
    return _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def _is_shallow() -> bool:
    return _git("rev-parse", "--is-shallow-repository") == "true"


def _fetch(revision: str) -> str:
    """Fetch a revision with all of its history, and give its commit."""
    options = ["--quiet", "--no-tags", "--no-recurse-submodules"]
    if _is_shallow():
        options.append("--unshallow")
    is_fetched = _git("fetch", *options, "--", "origin", revision) is not None
    commit = _known("FETCH_HEAD") if is_fetched else None
    if not commit:
        raise NoRevision(
            f"'{revision}' or its history is not in the checkout, and could not be fetched. "
            "Check its name, or give actions/checkout `fetch-depth: 0`."
        )
    return commit


def _parents(commit: str) -> list[str]:
    """Read them from the object itself: a shallow clone hides them from `rev-parse`."""
    header = (_git("cat-file", "commit", commit) or "").partition("\n\n")[0]
    return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]


def _git(*arguments: str) -> str | None:
    environment = _MERGER | dict(os.environ) | {"GIT_TERMINAL_PROMPT": "0"}
    done = subprocess.run(["git", *arguments], capture_output=True, env=environment)
    return None if done.returncode else done.stdout.decode(errors="replace").strip()
