"""The product as users get it: a wheel, a Git URL, a pre-commit hook. No index is reached."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support.commands import ROOT, git
from tests.support.estates import Estate, files_in

# The dependencies and the build backend come from this environment.
OFFLINE = {
    "PIP_NO_INDEX": "1",
    "PIP_NO_DEPS": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this as the value of build isolation
    "PIP_IGNORE_INSTALLED": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
    "PYTHONPATH": sysconfig.get_path("purelib"),
}


def run(*command, cwd, status=0, **variables):
    environment = os.environ | OFFLINE | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with the files of the working tree that a release needs."""
    root = tmp_path_factory.mktemp("source")
    for folder in ("render", "spec"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / file, root)
    Estate(root).commit()
    return root


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_outside_the_checkout(source, estate, tmp_path, way):
    requirement = f"git+{source.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, source, cwd=tmp_path)
        [requirement] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "python", "-m", "pip", "install", "--no-compile", requirement, cwd=tmp_path)
    where = run(scripts / "python", "-c", "import render; print(render.__file__)", cwd=tmp_path)
    assert str(tmp_path / "env") in where
    shutil.rmtree(estate.copy("starter").root / "rendered")
    run(scripts / "render", "build", cwd=estate.root)
    assert estate.files("rendered") == files_in(ROOT / "examples/starter/rendered")


def test_the_hooks_catch_a_commit_that_only_deletes_a_spec(source, estate, tmp_path):
    home = str(tmp_path / "pre-commit")

    def commit(hook, status):
        skipped = {"render": "render-check", "render-check": "render"}[hook]
        command = ("git", "commit", "--message=change")
        return run(*command, cwd=estate.root, status=status, SKIP=skipped, PRE_COMMIT_HOME=home)

    revision = git(source, "rev-parse", "HEAD")
    config = f"""\
        repos:
          - repo: {source.as_uri()}
            rev: "{revision}"
            hooks: [{{id: render}}, {{id: render-check}}]
        """
    estate.copy("starter").write({".pre-commit-config.yaml": config}).commit()
    run(sys.executable, "-m", "pre_commit", "install", cwd=estate.root, PRE_COMMIT_HOME=home)
    git(estate.root, "rm", "projects/notes/project.yaml")
    applier = estate.root / "rendered/clusters/main/default-notes.yaml"
    assert "surplus  rendered/clusters/main/default-notes.yaml" in commit("render-check", 1)
    assert applier.exists()
    assert "git add rendered" in commit("render", 1)
    assert not applier.exists()
    git(estate.root, "add", "rendered")
    assert "Passed" in commit("render", 0)
