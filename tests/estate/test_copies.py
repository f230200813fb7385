"""Where each copied Secret comes from, and what the copy is called."""

import re

import pytest

from tests.support.estates import notes, pod

FROM = "replicator.v1.mittwald.de/replicate-from"
ALLOWED = "replicator.v1.mittwald.de/replication-allowed-namespaces"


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
    "copy", ["{}", "{from: vault}", "{from: vault/tls}", "{from: vault-dev/tls}"]
)
def test_the_default_source_gives_one_secret_with_its_plain_name(consumer, copy):
    objects = consumer(f"{{copy: {copy}}}").objects()
    [(name, secret)] = secrets_of(objects, "app-dev").items()
    assert (name, notes(secret)[FROM]) == ("tls", "vault-dev/tls")
    after = objects["Kustomization/flux-system/dev-app"]["spec"]["dependsOn"]
    assert after == [{"name": "dev-vault"}]
    template = objects["ExternalSecret/vault-dev/tls"]["spec"]["target"]["template"]
    assert notes(template)[ALLOWED] == "app-dev"


def test_another_source_or_type_gives_another_name_and_references_follow(consumer):
    names = set()
    for secret in (
        "{copy: {from: a/tls}}",
        "{copy: {from: vault/other}}",
        "{copy: {from: a/tls}, type: kubernetes.io/tls}",
    ):
        objects = consumer(secret).objects()
        [name] = secrets_of(objects, "app-dev")
        [container] = pod(objects["Deployment/app-dev/w"])["containers"]
        assert re.fullmatch("tls-[0-9a-f]{8}", name)
        assert container["envFrom"] == [{"secretRef": {"name": name}}]
        names.add(name)
    assert len(names) == 3


def test_a_source_project_must_declare_the_secret(consumer):
    assert "did you mean 'other'?" in consumer("{copy: {from: vault/othr}}").errors()
