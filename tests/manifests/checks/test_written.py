"""What users may not write into an object: markers against a rule, plaintext, stale names."""

import pytest
import yaml


def secrets_of(objects, namespace):
    prefix = f"Secret/{namespace}/"
    return {name.removeprefix(prefix): o for name, o in objects.items() if name.startswith(prefix)}


@pytest.fixture
def consumer(estate):
    estate.platform("secrets: {defaultSource: vault}\nenvironments: {dev: {namespaceSuffix: -dev}}")
    estate.project("vault", "secrets: {tls: {external: {store: s, key: k}}, other: {filled: true}}")

    def with_secret(secret, more=""):
        workload = "workloads: {w: {image: i, envFrom: [{secret: tls}]}}"
        return estate.project("app", f"secrets: {{tls: {secret}}}\n{workload}\n{more}")

    return with_secret


@pytest.mark.parametrize(
    "reference",
    [
        "{secretName: NAME}",
        "{secretKeyRef: {name: NAME, key: k}}",
        "{imagePullSecrets: [{name: NAME}]}",
        "{auth: {existingSecret: NAME}}",
        "{from: [{kind: Secret, name: NAME}]}",
        "{certificateRefs: [{name: NAME}]}",
    ],
)
def test_a_literal_reference_to_the_unhashed_name_is_refused(consumer, reference):
    estate = consumer("{copy: {from: a/tls}}", "manifests: [m.j2]")
    manifest = f"apiVersion: a.b/v1\nkind: Thing\nmetadata: {{name: tls}}\nspec: {reference}"
    errors = estate.write({"projects/app/m.j2": manifest.replace("NAME", "tls")}).errors()
    assert "write {{ secrets.tls }}" in errors
    estate.write({"projects/app/m.j2": manifest.replace("NAME", "{{ secrets.tls }}")})
    objects = estate.objects()
    [name] = secrets_of(objects, "app-dev")
    assert objects["Thing/app-dev/tls"]["spec"] == yaml.safe_load(reference.replace("NAME", name))


@pytest.mark.parametrize(
    "line",
    [
        "manifests: [../../s.yaml]",
        "manifests: [../../list.yaml]",
        "secrets: {s: {sops: ../../s.yaml}}",
        "secrets: {s: {filled: true}}\npatches: [../../s.yaml]",
    ],
)
def test_a_plaintext_secret_is_refused_and_never_printed(estate, line):
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}"
    estate.write({"s.yaml": secret, "list.yaml": f"{{kind: List, items: [{secret}]}}"})
    errors = estate.project("app", line).errors()
    assert "[plaintext-secret]" in errors
    assert "hunter2" not in errors
