"""What is kept between runs, and what a terminal shows."""

import json
import os
import sys

import pytest

from render.predict.build import jobs
from render.predict.build.cache import BuildCache
from tests.support.charts import chart_files
from tests.support.commands import program
from tests.support.loading import repository, verdict
from tests.support.trees import claim, config, edited, flux, release, secret, thing

VALUE = "Tr0ub4dor"
KEY = secret(stringData={"a": VALUE})
FROM_KEY = {"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "key"}]}}
VARIABLES = {"clusters/main/key.yaml": edited(KEY, "metadata.namespace", "flux-system")}
SOURCE = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
CHART = {
    f"wiki/{path}": text
    for path, text in chart_files(
        {"templates/a.yaml": json.dumps(config(value="{{ .Values.a }}"))}
    ).items()
}
COPY = {
    "source": {"name": "key", "fieldPath": "stringData.a"},
    "targets": [{"select": {"name": "settings"}, "fieldPaths": ["data.value"]}],
}
UNAPPLIED = {"config.kubernetes.io/local-config": "true"}


def wiki(**spec):
    return edited(release(**spec), "spec.chart.spec.sourceRef", SOURCE)


def patching(value):
    return [{"patch": json.dumps(config(value=value))}]


def resource_set(value):
    spec = {"inputs": [{"a": value}], "resources": [config(value="<< inputs.a >>")]}
    return thing("fluxcd.controlplane.io/v1", "ResourceSet", "set", spec=spec)


WAYS_IN = {
    "a Secret": repository({"app/x.yaml": KEY}),
    "a generator": repository(
        {"app/kustomization.yaml": {"secretGenerator": [{"name": "a", "literals": [f"a={VALUE}"]}]}}
    ),
    "a patch": repository(
        {"app/x.yaml": secret()}, patches=[{"patch": json.dumps(KEY), "target": {"name": "key"}}]
    ),
    "a Secret that is left out": repository(
        {
            "app/kustomization.yaml": {"resources": ["x.yaml"], "replacements": [COPY]},
            "app/x.yaml": [edited(KEY, "metadata.annotations", UNAPPLIED), config()],
        }
    ),
    "a variable in a child's patch": repository(
        VARIABLES
        | {"app/x.yaml": flux("child", patches=patching("${a}")), "child/x.yaml": config()},
        **FROM_KEY,
    ),
    "a variable in values": repository(
        VARIABLES | CHART | {"app/x.yaml": wiki(values={"a": "${a}"})}, **FROM_KEY
    ),
    "a variable in a post-renderer": repository(
        VARIABLES
        | CHART
        | {"app/x.yaml": wiki(postRenderers=[{"kustomize": {"patches": patching("${a}")}}])},
        **FROM_KEY,
    ),
    "a variable in a ResourceSet": repository(
        VARIABLES | {"app/x.yaml": resource_set("${a}")}, **FROM_KEY
    ),
    "valuesFrom": repository(
        CHART
        | {
            "app/x.yaml": [
                KEY,
                wiki(
                    valuesFrom=[
                        {"kind": "Secret", "name": "key", "valuesKey": "a", "targetPath": "a"}
                    ]
                ),
            ]
        }
    ),
}


def stored(folder):
    return [BuildCache(folder).get(path.name) for path in folder.glob("*/*")]


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_build_that_was_given_a_secrets_value_is_not_stored(way, tmp_path):
    program("helm")
    program("kustomize")
    files = WAYS_IN[way] | {"clusters/main/z.yaml": flux("other"), "other/x.yaml": claim()}
    judged = verdict(repository({"app/x.yaml": claim("old")}), files, build_cache=tmp_path)
    assert "build-fails" not in str(judged.alarms)
    assert "PersistentVolumeClaim" in str(stored(tmp_path))
    assert VALUE not in str(stored(tmp_path))
    assert "VHIwdWI0ZG9y" not in str(stored(tmp_path))


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_another_version_of_a_program_builds_again(tmp_path, monkeypatch):
    log, shim = tmp_path / "log", tmp_path / "kustomize"
    shim.write_text(
        '#!/bin/sh\n[ "$1" = version ] && exec echo "$VERSION"\n'
        f'echo "$VERSION" >> {log}; exec {program("kustomize")} "$@"\n'
    )
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    files = repository({"app/x.yaml": claim()}, targetNamespace="a")
    for version in ("v5.1", "v5.1", "v5.2"):
        monkeypatch.setenv("VERSION", version)
        verdict(files, files, build_cache=tmp_path / "builds")
    assert log.read_text().split() == ["v5.1", "v5.2"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_shows_progress_and_only_on_a_cold_run(
    is_terminal, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(jobs, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    files = repository({"app/x.yaml": claim()})
    verdict(files, files, build_cache=tmp_path)
    assert capsys.readouterr().err.endswith("Building (2 of 2) ./app\r\x1b[K") is is_terminal
    verdict(files, files, build_cache=tmp_path)
    assert capsys.readouterr().err == ""
