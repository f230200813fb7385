"""A pin is what its record lists, or it is refused with the command that mends it."""

import re
import shlex
import subprocess

import pytest

from tests.support.commands import git
from tests.support.stages import SPEC, released, set_in, versions


def test_an_edit_of_a_set_field_is_refused(estate):
    set_in(released(estate), "prod", "workloads.web.image=example.com/shop:1.1")
    estate.edit("pins/prod/shop/pin.yaml", "shop:1.1", "shop:6.6")
    assert "its record was edited [pin-modified]" in estate.errors()


def test_the_pins_of_a_stage_that_exists_cannot_be_moved_to_another(estate):
    git(released(estate).root, "rm", "-r", "pins/prod")
    git(estate.root, "mv", "pins/staging", "pins/prod")
    assert "it was made for 'shop' in 'staging'" in estate.errors()


@pytest.mark.parametrize(("verb", "kept"), [("merge", "1.2"), ("rebase", "1.1")])
def test_a_merge_conflict_gets_the_commands_that_resolve_it(estate, verb, kept):
    git(released(estate).root, "switch", "--create", "other")
    for branch, tag in (("other", "1.1"), ("main", "1.2")):
        git(estate.root, "switch", branch)
        for stage in ("staging", "prod"):
            set_in(estate, stage, f"workloads.web.image=example.com/shop:{tag}")
        estate.commit()
    with pytest.raises(subprocess.CalledProcessError):
        git(estate.root, verb, "other")
    said = estate.errors()
    assert said.count("[merge-conflict]") == 2
    for command in re.findall(r"(?m)^ +git (restore .*)", said):
        git(estate.root, *shlex.split(command))
    for command in (["build", "--check"], ["diff", "main"]):
        assert "render build && git add rendered" in estate.run(*command).err
    assert "resolved the merge conflict in 2 files" in estate.ok("build").err
    git(estate.root, "add", "rendered")
    assert git(estate.root, "ls-files", "--unmerged") == ""
    assert versions(estate, "prod") == {"1.0", kept}


def test_promoting_over_a_conflict_resolves_it_too(estate):
    copy = f"pins/staging/shop/files/{SPEC}"
    whole = released(estate).files()
    estate.edit(copy, "workloads:\n", "<<<<<<< HEAD\nworkloads:\n=======\n>>>>>>> other\n")
    assert f"{copy}:8:1: two branches changed the pin" in estate.errors()
    estate.ok("promote", "shop", "--to", "staging")
    assert estate.files() == whole
