import json

import pytest

from tests.support.loading import judge
from tests.support.trees import ENTRY, MARK, app, claim, flux, namespace, release, thing

STORED = {"persistence": {"enabled": True, "size": "10Gi"}}
BLOCKS = {"release-uninstalled wiki"}


@pytest.mark.parametrize(
    ("values", "is_storage"),
    [
        (STORED, True),
        ({"persistence": {"enabled": True}}, True),
        ({"primary": {"persistence": {"storageClass": "fast"}}}, True),
        ({"persistence": {"config": {"accessMode": "ReadWriteOnce", "size": "1Gi"}}}, True),
        ({"server": {"persistentVolume": {"enabled": True}}}, True),
        ({}, False),
        ({"persistence": {"enabled": False, "size": "10Gi"}}, False),
        ({"redis": {"enabled": False} | STORED}, False),
        ({"persistence": {"enabled": True, "existingClaim": "pg", "size": "1Gi"}}, False),
        ({"persistence": {"enabled": True, "existingClaim": ""}}, True),
        ({"persistence": {"tmp": {"type": "emptyDir", "size": "1Gi"}}}, False),
        ({"persistence": {"data": {"size": "1Gi", "retain": True}}}, False),
        ({"mode": {"kubernetesModeWorkVolumeClaim": {"accessModes": ["ReadWriteOnce"]}}}, False),
        ({"storageClasses": [{"name": "a", "storageClass": {"size": "1Gi"}}]}, False),
        ({"backupStorageLocation": [{"accessMode": "ReadWrite"}]}, False),
        ({"cephClusterSpec": {"storage": {"useAllNodes": True}}}, True),
        ({"pool": {"size": 3}}, False),
    ],
)
def test_an_uninstall_blocks_if_the_values_show_storage(values, is_storage):
    result = judge(app(release(values=values)), app())
    assert result.alarms == BLOCKS
    assert bool(result.errors) == is_storage


def test_values_from_a_config_map_count():
    def wiki(values):
        source = thing("v1", "ConfigMap", "values", data={"values.yaml": json.dumps(values)})
        return app(source, release(valuesFrom=[{"kind": "ConfigMap", "name": "values"}]))

    assert judge(wiki(STORED), app()).errors == judge(wiki(STORED), wiki({})).errors == BLOCKS


def test_our_annotation_decides_too():
    kept, cache = ({"gitops-render/durability": x} for x in ("kept", "reconstructible"))
    assert judge(app(release(notes=kept)), app()).errors == BLOCKS
    assert judge(app(release(notes=cache, values=STORED)), app()).alarms == set()


def test_a_marked_or_suspended_release_stays_installed():
    assert judge(app(release(notes=MARK, values=STORED)), app()).alarms == {"orphaned wiki"}
    assert judge(app(release(suspend=True, values=STORED)), app()).alarms == set()


def test_neither_saves_it_from_its_namespace():
    base = app(namespace(), release(notes=MARK, suspend=True, values=STORED))
    assert judge(base, app()).errors == BLOCKS | {"data-loss data"}


@pytest.mark.parametrize(
    ("change", "uninstalls"),
    [
        ({"releaseName": "docs"}, True),
        ({"releaseName": "wiki"}, False),
        ({"targetNamespace": "other", "releaseName": "wiki"}, True),
        ({"targetNamespace": "data"}, True),  # the default name becomes data-wiki
        ({"targetNamespace": "data", "releaseName": "wiki"}, False),
        ({"storageNamespace": "other"}, True),
        ({"storageNamespace": "data"}, False),
        ({"chart": "docs"}, True),
        ({"chart": "./charts/wiki"}, False),
    ],
)
def test_a_new_target_uninstalls_first(change, uninstalls):
    result = judge(app(release(values=STORED)), app(release(values=STORED, **change)))
    assert result.alarms == (BLOCKS if uninstalls else set())


def test_a_chart_reference_is_followed_to_its_name():
    def by_reference(url):
        source = thing("source.toolkit.fluxcd.io/v1", "OCIRepository", "chart", spec={"url": url})
        reference = {"kind": "OCIRepository", "name": "chart"}
        return app(source, release(chart=None, chartRef=reference, values=STORED))

    wiki = by_reference("oci://example.com/charts/wiki")
    assert judge(app(release(values=STORED)), wiki).alarms == set()
    assert judge(wiki, by_reference("oci://mirror.example.com/wiki")).alarms == set()
    assert judge(wiki, by_reference("oci://example.com/charts/docs")).errors == BLOCKS


@pytest.mark.parametrize(
    ("persistence", "errors"),
    [
        ({"data": {"size": "1Gi", "enabled": False}}, BLOCKS),
        ({"data": {"existingClaim": "pg"}}, BLOCKS),
        ({"data": {"type": "emptyDir"}}, BLOCKS),
        ({"renamed": {"size": "1Gi"}}, BLOCKS),
        ({}, BLOCKS),
        ({"data": {"size": "2Gi"}}, set()),
        ({"data": {"size": "1Gi", "retain": True}}, set()),
    ],
)
def test_switching_storage_off_counts(persistence, errors):
    base, head = (
        app(release(values={"persistence": p})) for p in ({"data": {"size": "1Gi"}}, persistence)
    )
    result = judge(base, head)
    assert result.errors == result.alarms == errors


def test_switching_off_what_the_chart_may_have_on_by_default_is_a_warning():
    result = judge(app(release()), app(release(values={"persistence": {"enabled": False}})))
    assert (result.errors, result.warnings) == (set(), BLOCKS)


def test_a_renamed_kustomization_may_uninstall_its_release():
    base = app(release(values=STORED))
    result = judge(base, base | {ENTRY: [flux("new", "app")]})
    assert result.alarms == BLOCKS
    assert result.finding("release-uninstalled", "wiki").message.startswith("may be uninstalled")


@pytest.mark.parametrize(
    ("override", "errors"),
    [
        ({"fullnameOverride": "docs"}, BLOCKS),
        ({"nameOverride": "docs"}, BLOCKS),
        ({"fullnameOverride": "wiki"}, set()),
    ],
)
def test_a_new_full_name_renames_the_charts_claims(override, errors):
    assert (
        judge(app(release(values=STORED)), app(release(values=STORED | override))).errors == errors
    )
    assert judge(app(release()), app(release(values=override))).alarms == set()


@pytest.mark.parametrize(
    ("before", "after", "warning"),
    [
        (
            release(values={"installCRDs": True}),
            release(values={"installCRDs": False}),
            "release-uninstalled",
        ),
        (
            release(values=STORED),
            release(valuesFrom=[{"kind": "Secret", "name": "a"}]),
            "release-uninstalled",
        ),
        (release(notes=MARK, values=STORED), release(values=STORED), "protection-dropped"),
        (release(), release(kubeConfig={"secretRef": {"name": "edge"}}), "not-analysed"),
    ],
)
def test_what_only_may_cost_a_release_its_data_is_a_warning(before, after, warning):
    result = judge(app(before), app(after))
    assert (result.errors, result.warnings) == (set(), {f"{warning} wiki"})


def test_a_kept_release_is_guarded_like_a_claim():
    kept, cache = ({"gitops-render/durability": x} for x in ("kept", "reconstructible"))
    base = app(release(notes=kept | MARK))
    assert judge(base, app()).errors == {"data-abandoned wiki"}
    assert judge(base, app(release(notes=cache))).errors == {"protection-dropped wiki"}


def test_claims_from_a_dropped_template_are_said_to_be_left_behind():
    base = app(release(values={"volumeClaimTemplates": [{"name": "data", "size": "1Gi"}]}))
    assert (
        "left behind" in judge(base, app(release())).finding("release-uninstalled", "wiki").message
    )


def test_in_place_update_alone_does_not_keep_the_claims_names():
    base, in_place = app(release(values=STORED)), {"chartNameChangeStrategy": "InPlaceUpdate"}
    moved = judge(base, app(release(chart="docs", upgrade=in_place, values=STORED)))
    assert "fullnameOverride: wiki" in moved.finding("release-uninstalled", "wiki").fix
    pinned = release(chart="docs", upgrade=in_place, values=STORED | {"fullnameOverride": "wiki"})
    assert judge(base, app(pinned)).alarms == set()


@pytest.mark.parametrize(
    ("tags", "persistence", "is_loud"),
    [
        (("1.0.0", "1.1.0"), {}, False),
        (("1.0.0", "2.0.0"), {}, True),
        (("0.1.0", "0.2.0"), {}, True),
        (("1.0.0", "1.0.0"), {"data": {"size": "3Gi"}}, False),
        (("1.0.0", "1.0.0"), {"data": {"size": "1Gi"}}, True),
        (("1.0.0", "1.0.0"), {"data": {"size": "2Gi", "storageClass": "fast"}}, True),
        (("1.0.0", "1.0.0"), {"cache": {"size": "1Gi"}}, True),
    ],
)
def test_an_unopened_change_is_a_warning_where_it_may_cost_data(tags, persistence, is_loud):
    def wiki(tag, more):
        spec = {"url": "oci://example.com/wiki", "ref": {"tag": tag}}
        source = thing("source.toolkit.fluxcd.io/v1", "OCIRepository", "chart", spec=spec)
        values = {"persistence": {"data": {"size": "2Gi"}} | more}
        reference = {"kind": "OCIRepository", "name": "chart"}
        return app(source, release(chart=None, chartRef=reference, values=values))

    result = judge(wiki(tags[0], {}), wiki(tags[1], persistence))
    assert (result.warnings if is_loud else result.notes) == {"not-analysed wiki"}
    assert result.alarms == result.warnings


def test_a_secret_and_a_target_path_count_and_are_typed_as_by_helm():
    def wiki(enabled):
        source = thing("v1", "Secret", "values", stringData={"on": enabled})
        reference = {"kind": "Secret", "name": "values", "valuesKey": "on"}
        reference["targetPath"] = "persistence.enabled"
        return app(source, release(values=STORED, valuesFrom=[reference]))

    assert judge(wiki("true"), wiki("False")).errors == BLOCKS
    assert judge(wiki("true"), wiki("'false'")).errors == set()


def test_uninstall_remediation_makes_any_upgrade_a_risk():
    upgrade = {"remediation": {"retries": 1, "strategy": "uninstall"}}
    base, head = (app(release(values=STORED | {"tag": n}, upgrade=upgrade)) for n in "12")
    assert judge(base, head).warnings == BLOCKS


@pytest.mark.parametrize(
    ("values", "blocks"),
    [
        ({"volumeClaimTemplate": claim()}, False),
        ({"volumeClaimTemplate": claim(), "retention": {"whenDeleted": "Delete"}}, True),
        ({"volumeClaimTemplate": claim(), "persistence": {"size": "1Gi"}}, True),
        ({"nodeSets": [{"volumeClaimTemplates": [claim()]}]}, True),
    ],
    ids=["alone", "whenDeleted", "beside a claim", "of an Elasticsearch"],
)
def test_a_claim_template_outlives_an_uninstall(values, blocks):
    result = judge(app(release(values=values)), app())
    assert (result.errors if blocks else result.warnings) == {"release-uninstalled wiki"}
