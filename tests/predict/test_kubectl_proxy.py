"""A cluster that a proxy serves under a path, read with the real kubectl."""

import json

import pytest

from render.predict.start.live.kubectl import Kubectl, Resource
from tests.support.commands import program, write_files
from tests.support.servers import Site, serving
from tests.support.trees import claim

CLAIMS = Resource("persistentvolumeclaims", "v1", True, "PersistentVolumeClaim")


def cluster_pages(prefix):
    served = {"name": CLAIMS.plural, "kind": CLAIMS.kind, "namespaced": True, "verbs": ["list"]}
    pages = {
        "/api": {"kind": "APIVersions", "versions": ["v1"]},
        "/apis": {"kind": "APIGroupList", "apiVersion": "v1", "groups": []},
        "/api/v1": {"kind": "APIResourceList", "groupVersion": "v1", "resources": [served]},
        f"/api/v1/{CLAIMS.plural}": {"kind": "List", "apiVersion": "v1", "items": [claim()]},
    }
    headers = {"Content-Type": "application/json"}
    return {prefix + path: (200, headers, json.dumps(one).encode()) for path, one in pages.items()}


@pytest.mark.parametrize("prefix", ["", "/k8s/clusters/c-1"])
def test_every_request_stays_under_the_servers_path(tmp_path, monkeypatch, prefix):
    """A kubectl before 1.34 is imitated: it is the real one, but `--raw` fails under a path."""
    real = program("kubectl")
    refusal = 'case "$*" in *--raw*) exit 1;; esac' if prefix else ""
    write_files(tmp_path, {"kubectl": f'#!/bin/sh\n{refusal}\nexec "{real}" "$@"\n'})
    (tmp_path / "kubectl").chmod(0o755)
    with serving(Site()) as proxy:
        proxy.pages = cluster_pages(prefix)
        config = {
            "clusters": [{"name": "c", "cluster": {"server": proxy.url + prefix}}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        }
        write_files(tmp_path, {"config": json.dumps(config)})
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        assert Kubectl("c").list(CLAIMS) == [claim()]
        assert all(path.startswith(prefix) for path in proxy.paths)
