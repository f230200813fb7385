"""What a Project would lose or leak is refused, with the cause."""

import base64
import json

import pytest
import yaml

from tests.support.handover import imported, listing, one_app, refused, write
from tests.support.trees import ENTRY, config, flux, release, secret, thing, workload

VALUE = "Xk7pQ2mZ9vLw4Tq8"
SECRET = secret(stringData={"pw": VALUE})
CIPHERTEXT = json.dumps({"data": "ENC[AES256_GCM,data:YQ==,type:str]", "sops": {"mac": "x"}})
MARKER = ' # {"$imagepolicy": "flux-system:web"}'
PATCH = json.dumps([{"op": "add", "path": "/stringData/pw", "value": VALUE}])
SECRET_PATCH = [{"target": {"kind": "Secret"}, "patch": PATCH}]


@pytest.mark.parametrize(
    "files",
    [
        {"app/web.yaml": yaml.dump(workload()).replace("example/db:1", "example/db:1" + MARKER)},
        {"app/kustomization.yaml": listing("objects.yaml") + f"images:\n- newTag: b{MARKER}\n"},
    ],
)
def test_an_image_that_flux_updates(estate, files):
    assert f"image automation updates {min(files)}" in refused(one_app(estate).write(files))


def test_text_that_only_looks_like_an_image_marker_is_imported(estate):
    imported(one_app(estate, config(value=f"image: a{MARKER}\nb\n")))


@pytest.mark.parametrize(
    "fields",
    [
        {"secretGenerator": [{"name": "s", "files": ["hidden.json"]}]},
        {"secretGenerator": [{"name": "s", "envs": ["hidden.env"]}]},
    ],
)
def test_a_generators_encrypted_file(estate, fields):
    files = {"app/hidden.json": CIPHERTEXT, "app/hidden.env": "A=ENC[AES256_GCM,data:YQ==]\n"}
    one_app(estate).write(files | {"app/kustomization.yaml": listing("objects.yaml", **fields)})
    assert "reads the encrypted file app/hidden." in refused(estate)


def test_an_encrypted_file_as_a_secrets_value(estate):
    body = secret(data={"a": base64.b64encode(CIPHERTEXT.encode()).decode()})
    assert "has an encrypted file as a value" in refused(one_app(estate, body))


@pytest.mark.parametrize(
    "post_build",
    [{"substituteFrom": [{"kind": "Secret", "name": "vars"}]}, {"substitute": {"PW": VALUE}}],
)
@pytest.mark.parametrize("field", ["stringData", "data"])
def test_a_secret_made_of_variables(estate, post_build, field):
    one_app(estate, secret(**{field: {"pw": "${PW}"}}), postBuild=post_build)
    assert "Secret/data/key is made of variables" in refused(estate)


@pytest.mark.parametrize(
    "holder",
    [
        release(values={"extraObjects": [SECRET]}),
        release(values={"extraManifests": yaml.dump(SECRET)}),
        release(postRenderers=[{"kustomize": {"patches": SECRET_PATCH}}]),
        thing("fluxcd.controlplane.io/v1", "ResourceSet", "set", spec={"resources": [SECRET]}),
        flux("child", patches=SECRET_PATCH),
    ],
)
def test_a_secret_inside_another_object(estate, holder):
    said = refused(write(one_app(estate, holder), {"child": [secret(stringData={})]}))
    assert "has a Secret's value inside it" in said and VALUE not in said


def test_a_secret_that_the_kustomization_itself_patches(estate):
    one_app(estate, secret(stringData={"a": "b"}), patches=SECRET_PATCH)
    assert "Kustomization/flux-system/app has a Secret's value inside it" in refused(estate)


def test_references_to_secrets_and_their_templates_are_imported(estate):
    values = {"extraObjects": [secret(stringData={"pw": "{{ .Values.pw }}"})]}
    imported(one_app(estate, release(values=values, valuesFrom=[{"kind": "Secret", "name": "a"}])))
    assert estate.objects()["HelmRelease/data/wiki"]["spec"]["values"] == values


@pytest.mark.parametrize("notes", [None, {"config.kubernetes.io/local-config": "true"}])
@pytest.mark.parametrize("in_own_file", [False, True])
def test_a_value_that_kustomize_copies(estate, notes, in_own_file):
    target = {"select": {"kind": "ConfigMap"}, "fieldPaths": ["data.value"]}
    copying = {"source": {"kind": "Secret", "fieldPath": "stringData.a"}, "targets": [target]}
    replacements = [{"path": "copy.yaml"} if in_own_file else copying]
    one_app(estate, secret(notes=notes, stringData={"a": "x"}), config())
    estate.write({"app/kustomization.yaml": listing("objects.yaml", replacements=replacements)})
    assert "copies a Secret's value" in refused(estate.write({"app/copy.yaml": yaml.dump(copying)}))


def test_an_image_that_flux_updates_in_the_kustomization_itself(estate):
    one_app(estate, workload(), images=[{"name": "example/db", "newTag": "v2"}])
    estate.edit(f"{ENTRY}/objects.yaml", "newTag: v2", f"newTag: v2{MARKER}")
    assert f"image automation updates {ENTRY}/objects.yaml" in refused(estate)


def test_a_variable_that_flux_updates_stays_a_variable(estate):
    versions = config("versions", value="v7", namespace="flux-system")
    post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "versions"}]}
    one_app(estate, config(value="tag-${value}"), beside=[versions], postBuild=post_build)
    imported(estate.edit(f"{ENTRY}/objects.yaml", "value: v7", f"value: v7{MARKER}"))
    objects = estate.objects()
    assert objects["ConfigMap/data/settings"]["data"] == {"value": "tag-${value}"}
    assert objects["Kustomization/flux-system/app"]["spec"]["postBuild"] == post_build
