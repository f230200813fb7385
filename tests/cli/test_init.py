import re

import yaml

from tests.support.commands import git, render


def test_the_starter_renders_and_its_schema_links_resolve(estate):
    estate.ok("init")
    assert "PersistentVolumeClaim/hello/pages" in estate.objects()
    for name in ("platform.yaml", "projects/hello/project.yaml"):
        link = re.search(r"\$schema=(\S+)", (estate.root / name).read_text())[1]
        assert ((estate.root / name).parent / link).is_file()
    [hook] = yaml.safe_load(estate.files()[".pre-commit-config.yaml"])["repos"][0]["hooks"]
    assert (hook["always_run"], hook["pass_filenames"]) == (True, False)


def test_it_overwrites_nothing(estate):
    before = estate.copy("starter").write({".pre-commit-config.yaml": "repos: []\n"}).files()
    assert "add this to" in estate.ok("init").err
    assert {n: d for n, d in estate.files().items() if not n.startswith(".render/")} == before


def test_in_a_subfolder_it_sets_the_path_for_flux(tmp_path):
    git(tmp_path, "init")
    assert "render build --exit-code 'my infra'" in render("init", "my infra", cwd=tmp_path).err
    assert "./my infra/rendered/" in render("build", "--stdout", tmp_path / "my infra").out
