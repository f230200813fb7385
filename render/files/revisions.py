"""From what the user typed, or left out, to a commit."""

import os
import re

from render.diagnostics import Code, InputError, refusal, suggest
from render.files.git import Repository

_USUAL_DEFAULTS = ("main", "master", "trunk")
_CI_TARGETS = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_DEFAULT_BRANCH")


def named_commit(repository: Repository, revision: str) -> str | None:
    """Look a revision up. None is the parent of a first commit, and so an empty cluster."""
    commit = repository.commit(revision)
    if commit:
        return commit
    if repository.is_shallow():
        raise _shallow(f"'{revision}' is not a folder, and not in this shallow clone")
    child = re.fullmatch(r"(.+)[~^]1?", revision)
    if (child and repository.commit(child[1])) or (revision == "HEAD" and _is_unborn(repository)):
        return None
    branches = _branches(repository)
    fix = suggest(revision, branches, "check the spelling, or run `git fetch`")
    if f"origin/{revision}" in branches:
        fix = f"did you mean 'origin/{revision}'?"
    cause = f"'{revision}' is neither a folder nor a Git revision"
    raise refusal(None, Code.UNKNOWN_REVISION, cause, fix)


def default_base(repository: Repository) -> tuple[str, str | None]:
    """Find the commit where HEAD left the default branch, and a label for it."""
    if _is_unborn(repository):
        return "an empty repository", None
    branch = _default_branch(repository)
    commit = merge_base(repository, branch, "HEAD")
    return f"{branch} ({commit[:7]})", commit


def merge_base(repository: Repository, one: str, other: str) -> str:
    commits = [named_commit(repository, revision) or revision for revision in (one, other)]
    commit = repository.ask("merge-base", *commits)
    if commit:
        return commit
    if repository.is_shallow():
        raise _shallow(f"this shallow clone does not reach the merge base of {one} and {other}")
    raise _name_the_base(f"{one} and {other} share no history")


def _default_branch(repository: Repository) -> str:
    branches = _branches(repository)
    remotes = sorted((repository.ask("remote") or "").split(), key=lambda name: name != "origin")
    current = repository.ask("symbolic-ref", "--quiet", "--short", "HEAD")
    candidates = [
        *_ci_target(remotes),
        *_remote_heads(repository, remotes, current),
        *(f"{remote}/{name}" for remote in remotes for name in _USUAL_DEFAULTS),
        *_USUAL_DEFAULTS,
        repository.ask("config", "init.defaultBranch") or "",
    ]
    for branch in candidates:
        if branch in branches:
            return branch
    if repository.is_shallow():
        raise _shallow("this shallow clone does not hold the default branch")
    if branches == [current]:
        return branches[0]
    raise _name_the_base("the default branch is not known: there is no origin/HEAD, main or master")


def _ci_target(remotes: list[str]) -> list[str]:
    """List the names that the target of the CI job's pull request may have."""
    for variable in _CI_TARGETS:
        target = os.environ.get(variable)
        if target:
            return [*(f"{remote}/{target}" for remote in remotes), target]
    return []


def _remote_heads(repository: Repository, remotes: list[str], current: str | None) -> list[str]:
    heads = []
    for remote in remotes:
        head = repository.ask("symbolic-ref", "--quiet", "--short", f"refs/remotes/{remote}/HEAD")
        # A shallow clone of one branch calls that branch the default, whichever it is.
        if head and not (head == f"{remote}/{current}" and repository.is_shallow()):
            heads.append(head)
    return heads


def _branches(repository: Repository) -> list[str]:
    names = repository.ask(
        "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes"
    )
    return (names or "").split()


def _is_unborn(repository: Repository) -> bool:
    return repository.commit("HEAD") is None


def _name_the_base(cause: str) -> InputError:
    return refusal(None, Code.UNKNOWN_REVISION, cause, "name the base: render diff BRANCH")


def _shallow(cause: str) -> InputError:
    fix = (
        "run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`; in CI, check "
        "out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
    )
    return refusal(None, Code.SHALLOW_CLONE, cause, fix)
