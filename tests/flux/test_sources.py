import pytest

from render.flux.sources import GitRepository, source_id


@pytest.mark.parametrize(
    ("reference", "follows"),
    [
        ({}, ""),
        ({"branch": "main", "tag": "v1"}, "tag v1"),
        ({"name": "refs/heads/main", "tag": "v1"}, "branch main"),
        ({"semver": "1.x", "tag": "v1"}, "semver 1.x"),
        ({"commit": "abc", "name": "refs/heads/main"}, "commit abc"),
        ({"name": "refs/pull/1/head"}, "ref refs/pull/1/head"),
    ],
)
def test_a_repository_follows_the_field_that_takes_precedence(reference, follows):
    assert GitRepository.parse({"ref": reference}).follows == follows


def test_an_include_goes_to_a_folder_of_its_name_unless_it_names_another():
    includes = [{"repository": {"name": "a"}}, {"repository": {"name": "b"}, "toPath": "./c"}, {}]
    assert GitRepository.parse({"include": includes}).includes == (("a", "a"), ("c", "b"))


def test_a_repository_without_a_url_has_no_address():
    assert GitRepository.parse({}).address == ""


def test_a_source_is_in_flux_system_where_nothing_names_a_namespace():
    assert source_id({"kind": "GitRepository", "name": "apps"}, "").namespace == "flux-system"
