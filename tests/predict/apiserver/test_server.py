import pytest

from tests.support.loading import judge
from tests.support.trees import ENTRY, app, claim, flux, secret, storage_class, thing, workload
from tests.support.updates import ACCEPTED, INVALID, REFUSED, SETTING, UPDATES


@pytest.mark.parametrize("name", UPDATES)
def test_the_answer_to_an_update(name):
    live, desired, answer = UPDATES[name]
    plain, forced = (
        judge(app(*SETTING, live, force=force), app(*SETTING, desired, force=force))
        for force in (False, True)
    )
    action, under_force = (one.actions[live["metadata"]["name"]] for one in (plain, forced))
    assert action == ("configured" if answer == ACCEPTED else "rejected")
    assert (under_force in ("deleted", "recreated")) == (answer == INVALID)
    assert (under_force == "rejected") == (answer == REFUSED)
    assert bool(plain.alarms) == (answer != ACCEPTED)


def test_growing_on_a_class_that_git_does_not_show_is_a_warning():
    result = judge(app(claim()), app(claim(size="3Gi")))
    assert (result.actions, result.errors) == ({"pg": "configured"}, set())
    assert result.warnings == {"apply-rejected pg"}


def test_a_class_may_allow_expansion_in_the_same_change():
    head = app(storage_class(allowVolumeExpansion=True), claim(size="3Gi"))
    assert judge(app(storage_class(), claim()), head).alarms == set()


def test_naming_the_class_of_a_live_claim_is_in_doubt_unless_it_is_the_default():
    unnamed = claim(storageClassName=None)
    default = storage_class(notes={"storageclass.kubernetes.io/is-default-class": "true"})
    assert judge(app(unnamed), app(claim())).warnings == {"apply-rejected pg"}
    assert judge(app(default, unnamed), app(default, claim())).alarms == set()
    assert judge(app(unnamed, force=True), app(claim(), force=True)).actions == {"pg": "recreated?"}


def test_a_new_object_can_be_invalid_too():
    assert judge(app(), app(thing("batch/v1", "CronJob", "x" * 53))).errors
    assert not judge(app(), app(thing("batch/v1", "CronJob", "x" * 52))).errors
    assert judge(app(), app(secret(type="kubernetes.io/tls"))).errors == {"apply-rejected key"}


@pytest.mark.parametrize(
    ("edit", "is_refused"),
    [
        ({"timeout": "1h30m"}, False),
        ({"timeout": "${TIMEOUT}"}, False),
        ({"upgrade": {"crds": "CreateReplace"}}, False),
        ({"timeout": "90"}, True),
        ({"interval": None}, True),
        ({"releaseName": "x" * 54}, True),
        ({"upgrade": {"crds": "Replace"}}, True),
        ({"chartRef": {"kind": "OCIRepository", "name": "app"}}, True),
    ],
)
def test_flux_refuses_slips_in_its_own_kinds(edit, is_refused):
    def release(**more):
        chart = {"spec": {"chart": "app", "sourceRef": {"kind": "HelmRepository", "name": "all"}}}
        spec = {"interval": "1h", "chart": chart} | more
        return thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", spec=spec)

    errors = judge(app(release()), app(release(**edit))).errors
    assert ("apply-rejected app" in errors) == is_refused


def test_a_group_without_a_dot_is_a_typo():
    assert judge(app(), app(workload() | {"apiVersion": "app/v1"})).errors == {"apply-rejected db"}


def test_a_variable_of_unknown_value_is_not_invalid():
    assert judge(app(claim()), app(claim(labels={"zone": "${ZONE}"}))).alarms == set()


def test_the_finding_names_what_is_stuck():
    result = judge(app(workload(), claim()), app(workload(app="other")))
    assert (
        "Stuck behind it: PersistentVolumeClaim/data/pg"
        in result.finding("apply-rejected", "db").message
    )


@pytest.mark.parametrize(
    "body",
    [
        claim("Bad_Name"),
        claim(namespace=None),
        flux("child", prune="true"),
        flux("child", prune=None),
    ],
)
def test_a_new_object_that_cannot_be_applied_blocks(body):
    result = judge(app(), app(body) | {"child": []})
    assert result.errors == {f"apply-rejected {body['metadata']['name']}"}


def test_a_stale_spec_that_is_refused_prunes_nothing():
    head = {ENTRY: [flux("app", "new")], "new": [claim()], "app": [claim(namespace=None)]}
    assert judge(app(claim()), head).alarms == set()


def test_two_owners_that_clashed_in_the_base_block_nothing():
    base = {ENTRY: [flux("a", force=True), flux("b")], "a": [claim(size="1Gi")], "b": [claim()]}
    assert judge(base, base | {"b": [claim(), workload()]}).alarms == set()


def test_spelling_out_the_default_strategy_lands_only_with_another_change():
    strategy = {"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}}
    assert judge(app(workload()), app(workload(strategy=strategy))).alarms == {"change-skipped db"}
    assert judge(app(workload()), app(workload(strategy=strategy, replicas=2))).alarms == set()


def test_a_variable_in_a_name_is_invalid_only_without_post_build():
    assert judge(app(), app(claim("${N}"))).errors == {"apply-rejected ${N}"}
    assert judge(app(postBuild={"a": 1}), app(claim("${N}"), postBuild={"a": 1})).errors == set()


def test_giving_an_object_the_namespace_that_it_lacked_loses_nothing():
    assert judge(app(claim(namespace=None)), app(claim())).actions == {"pg": "created"}


def test_a_misspelt_kind_is_refused_and_prunes_nothing():
    result = judge(app(claim()), app(claim() | {"kind": "persistentvolumeclaim"}))
    assert result.errors == {"apply-rejected pg"}
    assert "did you mean 'PersistentVolumeClaim'" in result.finding("apply-rejected", "pg").message


def test_a_node_port_that_outlasts_its_type_stops_flux():
    def service(**spec):
        ports = [{"port": 80, "nodePort": 30080}]
        return app(thing("v1", "Service", "web", spec={"ports": ports} | spec))

    assert judge(service(type="NodePort"), service()).errors == {"apply-rejected web"}
    assert judge(service(type="NodePort"), service(type="LoadBalancer")).alarms == set()
    assert judge(service(type="NodePort"), service(type="${TYPE}")).errors == set()
