from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    edited,
    flux,
    namespace,
    storage_class,
    thing,
)

RETAINING = storage_class(reclaimPolicy="Retain")


def bucket(**spec):
    return thing("s3.aws.upbound.io/v1", "Bucket", "files", spec={"forProvider": {}} | spec)


def test_a_retained_deletion_is_a_warning_and_dropping_the_switch_another():
    orphan = bucket(deletionPolicy="Orphan")
    assert judge(app(orphan), app()).alarms == {"orphaned files"}
    assert judge(app(orphan), app(bucket())).alarms == {"protection-dropped files"}
    assert judge(app(RETAINING, claim()), app(RETAINING)).alarms == {"orphaned pg"}


def test_a_retained_claim_that_is_made_anew_blocks_since_it_starts_empty():
    base = {ENTRY: [RETAINING, flux("a"), flux("b")], "a": [claim()], "b": []}
    result = judge(base, base | {"a": [], "b": [claim()]})
    assert result.errors == result.alarms == {"claim-replaced pg"}


def test_a_declared_durability_beats_a_retaining_class():
    kept = claim(notes={"gitops-render/durability": "irreplaceable"})
    assert judge(app(RETAINING, kept), app(RETAINING)).errors == {"data-loss pg"}


def test_what_may_hold_data_warns():
    folder = thing("grafana.integreatly.org/v1beta1", "GrafanaFolder", "team")
    result = judge(app(folder), app())
    assert result.warnings == result.alarms == {"data-loss team"}


def test_a_generated_password_that_is_refreshed_anyway_only_warns():
    drawn = [{"sourceRef": {"generatorRef": {"kind": "Password", "name": "one"}}}]
    body = thing("external-secrets.io/v1", "ExternalSecret", "login", spec={"dataFrom": drawn})
    result = judge(app(body), app())
    assert result.warnings == result.alarms == {"data-loss login"}
    assert judge(app(edited(body, "spec.target.creationPolicy", "Orphan")), app()).alarms == set()


def test_retained_data_goes_with_its_namespace_all_the_same():
    spec = {"volumeClaimDeletePolicy": "DeleteOnScaledownOnly"}
    search = thing("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "index", spec=spec)
    assert judge(app(namespace(), search), app(namespace())).alarms == {"orphaned index"}
    result = judge(app(namespace(), search), app())
    assert result.errors == result.alarms == {"data-loss data", "data-loss index"}
    outside = bucket(deletionPolicy="Orphan")
    assert judge(app(namespace(), outside), app()).errors == {"data-loss data"}
