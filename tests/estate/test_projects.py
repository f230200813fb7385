"""Find the specs under projects/, and gather each Project with its Claims and its files."""

import re

import pytest

from tests.support.estates import project


def test_duplicates_name_both_places(estate):
    estate.copy("starter").write({"projects/copy.yml": project("data")})
    estate.edit("projects/notes/project.yaml", "name: uploads", "name: thumbnails")
    errors = estate.errors()
    assert "Project 'data' is also defined at projects/copy.yml:3:7" in errors
    assert "'thumbnails' of 'notes' is also defined at projects/notes/project.yaml:7:3" in errors


@pytest.mark.parametrize(
    "text", ["", "# all\n# commented out\n", "- a\n", "kind: Projcet\n", "kind: Deployment\n"]
)
def test_a_yaml_file_that_is_no_spec_is_never_ignored(estate, text):
    errors = estate.project("app").write({"projects/other.yaml": text}).errors()
    assert re.match(r"projects/other.yaml:1:\d+: .*\[not-a-spec\]", errors)


def test_an_estate_without_projects_is_refused(estate):
    assert "[no-projects]" in estate.errors()
    assert "[no-projects]" in estate.project("app", "enabled: false").errors()
