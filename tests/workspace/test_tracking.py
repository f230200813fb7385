"""A file that a commit would lack is named."""

import pytest

from tests.support.commands import git
from tests.support.estates import project

HOOKS = [["build", "--exit-code"], ["build", "--check", "--exit-code"]]


@pytest.fixture
def grown(estate):
    """A new Project is rendered, and nothing of it is added."""
    estate.project("one").ok("build")
    estate.commit()
    estate.project("two").ok("build")
    return estate


@pytest.mark.parametrize("hook", HOOKS)
def test_a_hook_fails_until_the_rendered_files_follow_their_spec(grown, hook):
    assert grown.run(*hook).status == 0
    git(grown.root, "add", "projects")
    result = grown.run(*hook)
    assert (result.status, grown.run("build", "--check").status) == (1, 0)
    assert "Git does not track 3 rendered files" in result.err
    git(grown.root, "add", "rendered")
    assert grown.run(*hook).status == 0


@pytest.mark.parametrize("command", [["build"], ["build", "--check"], ["diff"]])
def test_an_ignore_rule_that_hides_a_rendered_file_is_named(estate, command):
    estate.write({".gitignore": "*.log\nsecrets.yaml\n"})
    estate.project("app", "secrets: {s: {filled: true}}").ok("build")
    estate.commit()
    said = estate.run(*command).err
    assert ".gitignore:2:1: the rule 'secrets.yaml' makes Git ignore 1 file" in said
    git(estate.root, "add", "--force", "rendered")
    assert "ignore" not in estate.ok(*command).err


def test_an_ignored_file_of_a_pin_is_named(estate):
    estate.platform("environments: {dev: {cluster: a}, live: {promoteFrom: dev}}")
    estate.project("app").write({".gitignore": "files/\n"}).commit()
    assert "would lack pins/live/app/files/" in estate.ok("promote", "app", "--to", "live").err


def test_a_promotion_is_asked_for_once_its_pin_is_added(estate):
    estate.platform("environments: {dev: {cluster: a}, live: {promoteFrom: dev}}")
    estate.project("app").ok("build")
    estate.commit()
    estate.ok("promote", "app", "--to", "live")
    assert estate.run(*HOOKS[0]).status == 0
    git(estate.root, "add", "pins")
    assert estate.run(*HOOKS[0]).status == 1


def test_a_build_needs_no_git(grown, monkeypatch):
    monkeypatch.setenv("PATH", "")
    grown.ok("build", "--exit-code")


@pytest.mark.parametrize("hook", HOOKS)
def test_a_hook_fails_while_git_has_a_projects_tree_and_not_its_spec(grown, hook):
    git(grown.root, "add", "rendered")
    result = grown.run(*hook)
    assert result.status == 1
    assert "git add projects/two/project.yaml" in result.err
    git(grown.root, *result.err.partition("Project out: git ")[2].split())
    assert grown.run(*hook).status == 0


@pytest.mark.parametrize(
    "file", ["projects/app/a.txt", "projects/claim.yaml", "environments/pr-1.yaml", "platform.yaml"]
)
def test_nor_may_git_lack_any_other_file_that_the_tree_is_made_from(estate, file):
    claim = "kind: Claim\nname: c\nproject: app\nsize: 1Gi\ndurability: recoverable"
    preview = "kind: Environment\nname: pr-1\nnamespaceSuffix: -1\nephemeral: true"
    estate.platform("").project("app", "configs: {a: {files: [a.txt]}}")
    estate.write({"projects/app/a.txt": "a"})
    for path, text in (("projects/claim.yaml", claim), ("environments/pr-1.yaml", preview)):
        estate.write({path: f"apiVersion: render/v1\n{text}"})
    estate.ok("build")
    estate.commit()
    estate.ok(*HOOKS[0])
    git(estate.root, "rm", "--cached", file)
    result = estate.run(*HOOKS[0])
    assert (result.status, f"git add {file}\n" in result.err) == (1, True)


def test_a_spec_behind_a_tracked_link_is_in_git(estate):
    estate.project("one").write({"team/two.yaml": project("two")})
    (estate.root / "projects/team").symlink_to("../team")
    estate.ok("build")
    estate.commit()
    estate.ok(*HOOKS[0])
