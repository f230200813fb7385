"""An import writes only what the repository's own Flux accepts."""

import pytest
import yaml

from tests.support.handover import handed_over, listing, one_app, refused, spec_of, write
from tests.support.trees import ENTRY, claim, release, thing

ANY = {"x-kubernetes-preserve-unknown-fields": True}


def definition(group, kind, version, fields):
    spec = {"type": "object", "properties": dict.fromkeys(fields, ANY)}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    served = {"name": version, "served": True, "storage": True, "schema": schema}
    group, names = f"{group}.toolkit.fluxcd.io", {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": [served]}
    name = f"{names['plural']}.{group}"
    return thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, None, None, spec=spec)


@pytest.mark.parametrize("is_applied", [True, False])
def test_a_release_that_cannot_be_retried_stays_a_manifest(estate, is_applied):
    source = {"kind": "HelmRepository", "name": "charts"}
    chart = {"spec": {"chart": "wiki", "version": "1.0.0", "sourceRef": source}}
    body = release(chart=None, interval="1h")
    body["spec"]["chart"] = chart
    old = definition("helm", "HelmRelease", "v2", ["interval", "chart"])
    one_app(estate, body).write({f"{ENTRY}/flux-system/gotk-components.yaml": yaml.dump(old)})
    if not is_applied:
        estate.write({f"{ENTRY}/kustomization.yaml": listing("objects.yaml")})
    handed_over(estate)
    assert "releases" not in spec_of(estate)
    assert estate.objects()["HelmRelease/data/wiki"]["spec"] == body["spec"]
    assert b"Before Flux 2.7" in estate.files()["projects/app/project.yaml"]


def test_a_project_whose_kustomization_it_would_refuse_is_refused_before_the_first_merge(estate):
    fields = ["interval", "timeout", "path", "prune", "sourceRef", "wait", "healthCheckExprs"]
    old = definition("kustomize", "Kustomization", "v1", fields)
    write(one_app(estate, claim()), {f"{ENTRY}/flux-system": [old]})
    said = refused(estate, "app", "--step=protect")
    assert "Flux CRDs refuse spec.retryInterval" in said and "upgrade Flux first" in said
