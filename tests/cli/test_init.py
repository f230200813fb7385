import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.support.commands import ROOT, git, program, render
from tests.support.trees import flux


def test_the_starter_renders_and_its_schema_links_resolve(estate):
    estate.ok("init")
    assert "PersistentVolumeClaim/hello/pages" in estate.objects()
    for name in ("platform.yaml", "projects/hello/project.yaml"):
        link = re.search(r"\$schema=(\S+)", (estate.root / name).read_text())[1]
        assert ((estate.root / name).parent / link).is_file()
    [hook] = yaml.safe_load(estate.files()[".pre-commit-config.yaml"])["repos"][0]["hooks"]
    assert (hook["always_run"], hook["pass_filenames"]) == (True, False)
    shipped = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    for each in (hook, *shipped):
        assert each["stages"] == ["pre-commit", "pre-merge-commit", "manual"]


def test_the_first_pull_request_is_checked_in_full(estate):
    estate.commit()
    estate.ok("init")
    report = estate.diff("--strict")
    assert report["complete"] and report["findings"] == []


def test_it_overwrites_nothing(estate):
    before = estate.copy("starter").write({".pre-commit-config.yaml": "repos: []\n"}).files()
    assert "add this to" in estate.ok("init").err
    assert before.items() <= estate.files().items()
    added = {name.split("/")[0] for name in estate.files().keys() - before.keys()}
    assert added == {".render", ".gitattributes"}


def test_a_merge_that_would_commit_a_stale_tree_stops(estate, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    estate.ok("init")
    estate.ok("build")
    estate.commit()
    git(estate.root, "switch", "--create", "class")
    estate.edit("platform.yaml", "environments:", "storage: {className: fast}\nenvironments:")
    estate.ok("build")
    estate.commit()
    git(estate.root, "switch", "main")
    estate.project("two", "claims: {data: {size: 1Gi, durability: recoverable}}").ok("build")
    last = estate.commit()
    subprocess.run([program("pre-commit"), "install"], cwd=estate.root, check=True)
    with pytest.raises(subprocess.CalledProcessError):
        git(estate.root, "merge", "--no-edit", "class")
    assert git(estate.root, "rev-parse", "HEAD") == last
    assert b"fast" in estate.files()["rendered/projects/default/two/claims.yaml"]


def test_it_says_what_an_earlier_hook_configuration_lacks(estate):
    assert "add this to" not in estate.ok("init").err
    types = "default_install_hook_types: [pre-commit, pre-merge-commit]\n"
    said = estate.edit(".pre-commit-config.yaml", types, "").ok("init").err
    assert types in said and "repos:" not in said


def test_reviews_fold_the_tree_and_the_copies_but_not_a_pins_record(estate):
    estate.write({".gitattributes": "*.png binary"}).commit()
    estate.ok("init")
    once = estate.files()[".gitattributes"]
    estate.ok("init")
    assert once.startswith(b"*.png binary\n") and estate.files()[".gitattributes"] == once
    paths = ["rendered/clusters/a/b.yaml", "pins/a/b/files/projects/b.yaml", "pins/a/b/pin.yaml"]
    for attribute in ("linguist-generated", "gitlab-generated"):
        lines = git(estate.root, "check-attr", attribute, *paths).splitlines()
        assert [line.split()[-1] for line in lines] == ["true", "true", "unspecified"]


def test_in_a_subfolder_it_sets_the_path_for_flux(tmp_path):
    git(tmp_path, "init")
    assert "render build --exit-code 'my infra'" in render("init", "my infra", cwd=tmp_path).err
    assert "./my infra/rendered/" in render("build", "--stdout", tmp_path / "my infra").out


@pytest.mark.parametrize(
    ("path", "namespace", "source"),
    [
        ("apps", "flux-system", {"name": "fleet"}),
        ("apps", "ops", {"name": "fleet", "namespace": "ops"}),
        ("of/another/repository", "flux-system", {"name": "flux-system"}),
    ],
)
def test_it_takes_the_source_that_applies_this_repository(estate, path, namespace, source):
    applier = f"""\
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {{name: apps, namespace: {namespace}}}
        spec: {{path: ./{path}, sourceRef: {{kind: GitRepository, name: fleet}}}}
        """
    estate.write({"boot/apps.yaml": applier, "apps/a.txt": ""}).commit()
    estate.ok("init")
    spec = estate.objects()["Kustomization/flux-system/default-hello"]["spec"]
    assert spec["sourceRef"] == {"kind": "GitRepository", **source}


def test_it_takes_a_source_that_holds_only_a_folder(estate):
    source = {"kind": "OCIRepository", "name": "fleet"}
    applier = yaml.dump(flux("apps", sourceRef=source))
    estate.write({"k8s/boot/apps.yaml": applier, "k8s/apps/a.txt": ""}).commit()
    estate.ok("init", "k8s/estate")
    platform = yaml.safe_load(estate.files()["k8s/estate/platform.yaml"])
    assert platform["flux"] == {"sourceRef": source, "path": "estate"}
