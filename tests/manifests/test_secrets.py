import re

import pytest
import yaml

from tests.support.estates import notes, pod

FROM = "replicator.v1.mittwald.de/replicate-from"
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


def test_only_a_secret_with_consumers_allows_replication(consumer):
    objects = consumer("{copy: {from: vault/other}}").objects()
    assert notes(objects["Secret/vault-dev/other"])[ALLOWED] == "app-dev"
    assert "template" not in objects["ExternalSecret/vault-dev/tls"]["spec"]["target"]


def test_a_source_project_must_declare_the_secret(consumer):
    assert "did you mean 'other'?" in consumer("{copy: {from: vault/othr}}").errors()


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


def test_an_external_secret_from_several_entries_with_a_template(estate):
    estate.project(
        "app",
        """secrets:
          s:
            external:
              store: vault
              key: [a, b]
              data: {user: c, password: {key: d, property: p, version: 2}}
              template: {URL: "db://{{ .user }}", PORT: 5432}""",
    )
    spec = estate.objects()["ExternalSecret/app/s"]["spec"]
    assert spec["dataFrom"] == [{"extract": {"key": "a"}}, {"extract": {"key": "b"}}]
    assert spec["data"] == [
        {"secretKey": "password", "remoteRef": {"key": "d", "property": "p", "version": "2"}},
        {"secretKey": "user", "remoteRef": {"key": "c"}},
    ]
    assert spec["target"]["template"] == {"data": {"URL": "db://{{ .user }}", "PORT": "5432"}}


def test_a_generated_value_is_drawn_once_and_goes_only_when_retired(estate):
    spec = "secrets: {s: {external: {generate: {a: {}, b: {length: 8}}}%s}}"
    objects = estate.project("app", spec % "").objects()
    external = objects["ExternalSecret/app/s"]["spec"]
    assert external["refreshPolicy"] == "CreatedOnce"
    assert not external.keys() & {"refreshInterval", "secretStoreRef"}
    lengths = {
        source["rewrite"][0]["regexp"]["target"]: objects[
            f"Password/app/{source['sourceRef']['generatorRef']['name']}"
        ]["spec"]["length"]
        for source in external["dataFrom"]
    }
    assert lengths == {"a": 32, "b": 8}
    estate.commit()
    assert estate.project("app").diff()["blocked"]
    estate.project("app", spec % ", retire: unused").merge()
    estate.project("app").merge()


def test_a_generated_secrets_consumers_are_listed_since_it_is_written_once(estate):
    estate.project("db", "secrets: {s: {external: {generate: {a: {}}}}}")
    said = estate.project("app", "secrets: {s: {copy: {from: db/s}}}").ok("build").err
    assert "Secrets that allow replication: db/s (to app)" in said
