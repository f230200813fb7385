"""`render audit --fix`, through the command line."""

import json
import os

import pytest

from render.files.edited import EditedSnapshot
from tests.predict.report.builders import (
    KEEP,
    claim,
    documents,
    fleet,
    kustomization,
    manifest,
    namespace,
)
from tests.support.commands import git, program, render, write_files

MARK = "kustomize.toolkit.fluxcd.io/prune: disabled"
CLAIM = documents(claim("${APP}"))


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def fixed(folder, files):
    """The run, and the files that it changed."""
    before = files_in(write_files(folder, files))
    result = render("audit", folder, "--fix", "--format", "json")
    after = files_in(folder)
    assert after.keys() == before.keys()
    return result, {path for path in after if after[path] != before[path]}


def fixes(result):
    return {f["id"].rpartition("/")[2]: f["fix"] for f in json.loads(result.out)["findings"]}


def apps(**own_lines):
    """Apps that each get a claim from one component, with more lines for their kustomization."""
    program("kustomize")
    files = fleet(namespace()) | {
        "shared/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\n"
        "kind: Component\nresources: [claim.yaml]\n",
        "shared/claim.yaml": CLAIM,
    }
    for name, lines in own_lines.items():
        spec = kustomization(name, f"./{name}", postBuild={"substitute": {"APP": name}})
        files[f"clusters/main/{name}.yaml"] = documents(spec)
        files[f"{name}/kustomization.yaml"] = f"components: [../shared]\n{lines}"
    return files


def test_it_marks_the_data_and_its_namespace_and_a_second_run_changes_nothing(tmp_path):
    cache = claim("cache", {"gitops-render/durability": "reconstructible"})
    result, changed = fixed(tmp_path, fleet(namespace(None), claim(), cache, clusters="ab"))
    assert (result.status, changed) == (0, {"data/objects.yaml"})
    assert "Marked 4 objects in 1 file" in result.err
    written = (tmp_path / "data/objects.yaml").read_text()
    assert written == documents(namespace(), claim(annotations=KEEP), cache)
    assert fixed(tmp_path, {})[1] == set()


def test_a_shared_component_is_edited_once(tmp_path):
    result, changed = fixed(tmp_path, apps(one="", two="namePrefix: x-\n"))
    assert (result.status, changed) == (0, {"shared/claim.yaml"})
    assert (tmp_path / "shared/claim.yaml").read_text().count(MARK) == 1


def test_a_charts_claim_and_namespace_are_protected_through_their_release(tmp_path):
    program("helm")
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    spec = {"chart": {"spec": {"chart": "./chart", "sourceRef": source}}}
    release = manifest("HelmRelease", "wiki", api="helm.toolkit.fluxcd.io/v2", spec=spec)
    chart = {
        "chart/Chart.yaml": "{apiVersion: v2, name: wiki, version: 1.0.0}",
        "chart/templates/all.yaml": documents(namespace(None), claim()),
    }
    result, changed = fixed(tmp_path, fleet(release) | chart)
    assert (result.status, changed) == (0, {"data/objects.yaml"})
    assert "Could not" not in result.err


def test_a_mark_that_the_build_drops_is_not_written_but_the_others_are(tmp_path):
    patch = json.dumps(claim(annotations=dict.fromkeys(KEEP)))
    files = apps(one=f"patches: [{{target: {{name: .*}}, patch: '{patch}'}}]\n")
    result, changed = fixed(tmp_path, files | {"data/pg.yaml": documents(claim())})
    assert (result.status, changed) == (1, {"data/pg.yaml"})
    assert "`--fix` cannot: the build drops a mark" in fixes(result)["one"]


def test_nothing_is_written_if_anything_else_would_change(tmp_path):
    generator = "configMapGenerator: [{name: c, namespace: data, files: [../shared/claim.yaml]}]\n"
    result, changed = fixed(tmp_path, apps(one=generator) | {"data/pg.yaml": documents(claim())})
    assert (result.status, changed) == (1, set())
    assert "also changed ConfigMap/data/c-" in fixes(result)["pg"]


def test_disposable_data_from_the_same_file_is_not_marked(tmp_path):
    disposable = "commonAnnotations: {gitops-render/durability: reconstructible}\n"
    result, changed = fixed(tmp_path, apps(one="", two=disposable))
    assert changed == set()
    assert "data/two comes from the same lines" in fixes(result)["one"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            fleet(namespace(), claim("pg", {"kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent"})),
            "Flux skips it",
        ),
        (fleet(namespace(), claim() | {"sops": {"mac": "x"}}), "encrypted"),
        (fleet(namespace(), claim(annotations=KEEP), force=True), "Remove `force: true`"),
    ],
)
def test_what_it_cannot_fix_is_listed_with_the_edit(tmp_path, files, said):
    result, changed = fixed(tmp_path, files)
    assert (result.status, changed) == (1, set())
    assert said in fixes(result)["pg"]
    assert "--fix` does that" not in result.out


def test_a_checkout_keeps_its_line_ends_and_modes(tmp_path):
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "config", "core.autocrlf", "true")
    write_files(tmp_path, fleet(namespace()))
    file = tmp_path / "data/pg.yaml"
    file.write_bytes(documents(claim()).replace("\n", "\r\n").encode())
    file.chmod(0o664)
    mode = file.stat().st_mode
    assert fixed(tmp_path, {})[0].status == 0
    assert file.read_bytes() == documents(claim(annotations=KEEP)).replace("\n", "\r\n").encode()
    assert file.stat().st_mode == mode


def test_a_full_disk_changes_no_file(tmp_path, monkeypatch):
    def copymode(file, _):
        if file.name == "b.yaml":
            raise OSError(28, os.strerror(28))

    monkeypatch.setattr("shutil.copymode", copymode)
    files = fleet(namespace()) | {f"data/{name}.yaml": documents(claim(name)) for name in "ab"}
    result, changed = fixed(tmp_path, files)
    assert (result.status, changed) == (2, set())
    assert "no file was changed" in result.err


def test_an_edit_that_is_saved_during_the_trial_build_is_not_overwritten(tmp_path, monkeypatch):
    def saving(tree, files):
        with open(tmp_path / "data/objects.yaml", "a") as file:
            file.write("# my edit\n")
        return EditedSnapshot(tree, files)

    monkeypatch.setattr("render.workspace.marks.plan.EditedSnapshot", saving)
    result, _ = fixed(tmp_path, fleet(namespace(), claim()))
    assert result.status == 2 and "was edited during this run" in result.err
    assert (tmp_path / "data/objects.yaml").read_text().endswith("# my edit\n")
