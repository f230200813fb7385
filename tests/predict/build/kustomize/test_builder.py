import os
import shlex
from pathlib import Path

import pytest

from render.diagnostics import InputError, Position
from render.predict.build.kustomize import job
from tests.support.commands import program
from tests.support.loading import built, ids, kustomized, only, repository, transitions, verdict
from tests.support.trees import MARK, claim, config, flux, namespace, release, secret, workload


@pytest.fixture
def runs(monkeypatch):
    program("kustomize")
    folders, run = [], job.run_kustomize

    def counting(command, inputs, with_schema):
        folders.append(inputs.folder)
        return run(command, inputs, with_schema)

    monkeypatch.setattr(job, "run_kustomize", counting)
    return folders


def test_the_spec_replaces_the_root_files_namespace_prefix_and_suffix():
    files = {
        "app/kustomization.yaml": {
            "resources": ["x.yaml"],
            "namespace": "a",
            "namePrefix": "a-",
            "nameSuffix": "-a",
        },
        "app/x.yaml": [namespace(), claim()],
    }
    build = kustomized(files, targetNamespace="b", namePrefix="b-", nameSuffix="")
    assert ids(build) == ["Namespace/b", "PersistentVolumeClaim/b/b-pg"]


def test_images_merge_by_name():
    files = {
        "app/kustomization.yaml": """\
            resources: [x.yaml]
            images: [{name: example/db, newName: mirror/db, newTag: 2}]
            """,
        "app/x.yaml": workload(),
    }

    def image(**spec):
        body = only(kustomized(files, **spec)).body
        return body["spec"]["template"]["spec"]["containers"][0]["image"]

    assert image() == "mirror/db:2"
    assert image(images=[{"name": "example/db", "digest": "sha256:1"}]) == "mirror/db@sha256:1"


def test_a_missing_component_fails_unless_it_may_be_missing():
    files = {"app/x.yaml": claim()}
    assert "does not exist" in built(files, components=["../gone"]).cause
    assert only(built(files, components=["../gone"], ignoreMissingComponents=True))


def test_a_parent_patches_its_childs_spec():
    program("kustomize")

    def fleet(**spec):
        return repository({"app/child.yaml": flux("child"), "child/x.yaml": claim()}, **spec)

    patch = '[{"op": "add", "path": "/spec/targetNamespace", "value": "moved"}]'
    head = fleet(patches=[{"patch": patch, "target": {"kind": "Kustomization"}}])
    assert verdict(fleet(), head).errors == {"data-loss pg"}


def test_common_metadata_reaches_the_top_level_only():
    common = {"labels": {"team": "a"}, "annotations": MARK}
    body = only(built({"app/x.yaml": workload(notes={"a": "b"})}, commonMetadata=common)).body
    assert body["metadata"]["annotations"] == {"a": "b"} | MARK
    assert (body["metadata"]["labels"], body["spec"]) == ({"team": "a"}, workload()["spec"])


def test_every_field_that_reads_a_file_finds_it_in_the_scratch_copy():
    files = {
        "app/kustomization.yaml": """\
            resources: [x.yaml]
            configMapGenerator:
            - {name: made, files: [../shared/a.txt, b=../shared/a.txt], envs: [vars.env]}
            generatorOptions: {disableNameSuffixHash: true}
            patchesStrategicMerge:
            - merge.yaml
            - '{apiVersion: v1, kind: ConfigMap, metadata: {name: made}, data: {inline: "🎉"}}'
            patches: [{path: ops.json, target: {name: made}}]
            replacements: [{path: replace.yaml}]
            transformers: [../plugins]
            configurations: [names.yaml]
            """,
        "app/x.yaml": config(value="copied"),
        "shared/a.txt": "text",
        "app/vars.env": "env=1",
        "app/merge.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: made}, data: {m: a}}",
        "app/ops.json": '[{"op": "add", "path": "/data/json", "value": "a"}]',
        "app/replace.yaml": """\
            source: {name: settings, fieldPath: data.value}
            targets: [{select: {name: made}, fieldPaths: [data.m]}]
            """,
        "app/names.yaml": "nameReference: []",
        "app/plugin.json": '[{"op": "add", "path": "/data/plugin", "value": "a"}]',
        "plugins/kustomization.yaml": "resources: [p.yaml]",
        "plugins/p.yaml": """\
            {apiVersion: builtin, kind: PatchTransformer, metadata: {name: p},
             path: plugin.json, target: {name: made}}
            """,
    }
    made = next(found for found in kustomized(files).objects.values() if found.id.name == "made")
    assert made.body["data"] == {
        "a.txt": "text",
        "b": "text",
        "env": "1",
        "inline": "🎉",
        "json": "a",
        "m": "copied",
        "plugin": "a",
    }
    assert made.at == Position("app/kustomization.yaml")


def test_a_transformed_object_knows_the_document_that_it_came_from():
    files = {
        "app/kustomization.yaml": "{resources: [../base], namePrefix: x-}",
        "base/kustomization.yaml": "resources: [all.yaml]",
        "base/all.yaml": [config("pg"), claim("pg"), claim("pg-logs")],
    }
    build = kustomized(files, targetNamespace="moved")
    assert {str(name): found.at.line for name, found in build.objects.items()} == {
        "ConfigMap/moved/x-pg": 1,
        "PersistentVolumeClaim/moved/x-pg": 3,
        "PersistentVolumeClaim/moved/x-pg-logs": 5,
    }
    assert {found.at.file for found in build.objects.values()} == {"base/all.yaml"}
    assert not any("annotations" in found.body["metadata"] for found in build.objects.values())


@pytest.mark.parametrize(
    "target", [None, {"kind": "Deploy.*"}, {"name": "db"}, {"kind": "HelmRelease"}]
)
def test_leaving_the_schema_out_changes_no_build(monkeypatch, target):
    patch = """
        {apiVersion: apps/v1, kind: Deployment, metadata: {name: db, namespace: data},
         spec: {template: {spec: {containers: [{name: side, image: other}]}}}}
    """
    files = {"app/x.yaml": [workload(), release(), namespace(), claim()]}
    spec = {"patches": [{"patch": patch, "target": target}], "targetNamespace": "moved"}
    quick = kustomized(files, **spec)
    monkeypatch.setattr(job, "needs_schema", lambda *_: True)
    assert len(ids(quick)) == 4
    assert quick == kustomized(files, **spec)


def test_a_remote_base_is_a_gap_and_the_rest_is_analysed(remote):
    url = f"http://{remote}/base//deploy?ref=v1"
    program("kustomize")
    base = repository(
        {
            "app/kustomization.yaml": {
                "resources": [url, "x.yaml"],
                "patches": [{"path": "patch.yaml"}],
            },
            "app/patch.yaml": workload("theirs"),
            "app/x.yaml": [claim(), config()],
        }
    )
    judged = verdict(base, base | {"app/x.yaml": config()})
    assert judged.errors == {"data-loss pg"}
    assert url in built(base).gaps[0].reason


def test_a_tree_that_needs_its_remote_base_blocks_only_when_it_changes(remote):
    url = f"http://{remote}/base"
    program("kustomize")
    replacement = {"source": {"name": "theirs"}, "targets": [{"select": {"name": "pg"}}]}
    files = {
        "app/kustomization.yaml": {"resources": [url, "x.yaml"], "replacements": [replacement]},
        "app/x.yaml": claim(),
    }
    base = repository(files)
    assert verdict(base, base).alarms == set()
    assert verdict(base, base | {"app/x.yaml": config()}).errors == {"build-fails app"}


def test_what_is_the_same_on_both_sides_and_clusters_is_built_once(runs):
    files = {"app/x.yaml": claim(), "other/x.yaml": config()}
    for cluster in ("one", "two"):
        files[f"{cluster}/all.yaml"] = [flux(n, targetNamespace="a") for n in ("app", "other")]
    transitions(files, files | {"other/x.yaml": config(value="2")}, ["one", "two"])
    assert sorted(runs) == ["app", "other", "other"]


def test_without_kustomize_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"(?s)\./app is more than.*brew install kustomize"):
        built({"app/x.yaml": claim()}, targetNamespace="a")


def test_a_program_in_the_repository_is_never_run(monkeypatch, tmp_path):
    for name in ("kustomize", "kustomize.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(InputError, match="missing-program"):
        built({"app/x.yaml": claim()}, targetNamespace="a")


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_kubectl_stands_in_for_kustomize(monkeypatch, tmp_path):
    Path(tmp_path, "kubectl").symlink_to(program("kubectl"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert ids(built({"app/x.yaml": claim()}, targetNamespace="a")) == [
        "PersistentVolumeClaim/a/pg"
    ]


@pytest.mark.parametrize("logged", [r'"no patch for \"a\""', '<\n\tno patch for "a"\n >'])
def test_a_kubectl_that_logs_its_error_has_refused_the_build(monkeypatch, tmp_path, logged):
    line = f'E1231 05:52:48.505591   10789 run.go:72] "command failed" err={logged}'
    kubectl = tmp_path / "kubectl"
    kubectl.write_text(
        '#!/bin/sh\ncase "$4" in */source) echo probe; exit;; esac\n'
        f"printf '%s\\n' {shlex.quote(line)} >&2; exit 1\n"
    )
    kubectl.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    failed = built({"app/x.yaml": claim()}, targetNamespace="a")
    assert failed.cause == 'kustomize fails: no patch for "a"'


@pytest.mark.parametrize(
    "fields",
    [
        {"secretGenerator": [{"name": "s", "literals": ["hunter2"]}]},
        {"secretGenerator": [{"name": "s", "literals": ["a=hunter2", "a=hunter2"]}]},
        {"secretGenerator": [{"name": "s", "envs": ["binary.env"]}]},
        {"patches": [{"patch": "kind: Secret\nstringData: {a: hunter2}\n- broken"}]},
        {"patches": [{"patch": '[{"op": "add", "path": "/a", "value": "hunter2"}]'}]},
        {"patchesStrategicMerge": ["kind: Secret\nstringData: {a: hunter2}\n"]},
        {"resources": ["secret.yaml", "numbered.yaml"], "namespace": "a"},
        {
            "replacements": [
                {
                    "source": {
                        "name": "key",
                        "fieldPath": "stringData.a",
                        "options": {"delimiter": "-", "index": 9},
                    },
                    "targets": [{"select": {"name": "key"}}],
                }
            ]
        },
    ],
)
def test_a_failure_never_quotes_a_secret(fields):
    files = {
        "app/kustomization.yaml": {"resources": ["secret.yaml"]} | fields,
        "app/secret.yaml": secret(stringData={"a": "hunter2"}),
        "app/numbered.yaml": "{kind: Secret, metadata: {name: n}, data: {1: hunter2}}",
        "app/binary.env": b"a=hunter2\xff\n",
    }
    failure = kustomized(files).cause
    assert failure.startswith("kustomize fails: ")
    assert not any(leak in failure for leak in ("hunter2", "104 117", "render-"))
