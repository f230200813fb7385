"""Secrets, by their source. None of them holds a value that can be read."""

import re

import pytest
import yaml

from tests.support.estates import notes

ALLOWED = "replicator.v1.mittwald.de/replication-allowed-namespaces"
SOPS_FILE = "projects/vault/backup-credentials.sops.yaml"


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


def test_only_a_secret_with_consumers_allows_replication(consumer):
    objects = consumer("{copy: {from: vault/other}}").objects()
    assert notes(objects["Secret/vault-dev/other"])[ALLOWED] == "app-dev"
    assert "template" not in objects["ExternalSecret/vault-dev/tls"]["spec"]["target"]


def test_existing_renders_nothing_and_is_listed_as_needed(consumer):
    estate = consumer("{existing: true}")
    assert secrets_of(estate.objects(), "app-dev") == {}
    assert "Secrets: app-dev/tls" in estate.ok("build").err


def test_sops_files_pass_through_with_decryption(estate):
    objects = estate.copy("fields").objects()
    written = yaml.safe_load((estate.root / SOPS_FILE).read_text())
    secret = objects["Secret/vault-test/backup-credentials"]
    assert (secret["stringData"], secret["sops"]) == (written["stringData"], written["sops"])
    assert notes(secret)[ALLOWED] == "shop-test"
    assert objects["Kustomization/tenants/test-vault"]["spec"]["decryption"]["provider"] == "sops"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "stringData:\n",
            "stringData:\n    added: hunter2\n",
            "plaintext value in stringData.added",
        ),
        ("mac: ENC", "mac: ''\n    x: ENC", "not encrypted"),
        ("kind: Secret", "kind: ENC[abc]", "kind is encrypted"),
    ],
)
def test_a_sops_file_that_flux_could_not_use_is_refused(estate, old, new, words):
    errors = estate.copy("fields").edit(SOPS_FILE, old, new).errors()
    assert words in errors
    assert "hunter2" not in errors


def test_sops_needs_decryption_in_the_platform(estate):
    text = (estate.copy("fields").root / "platform.yaml").read_text()
    estate.write({"platform.yaml": re.sub(r"  decryption:\n(    .*\n)+", "", text)})
    assert "set flux.decryption" in estate.errors()
