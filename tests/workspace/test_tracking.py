"""A file that a commit would lack is named."""

import pytest

from tests.support.commands import git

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
