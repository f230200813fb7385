"""What Kubernetes and operators do after Flux. tests/scenarios/effects has the plain cases."""

import pytest

from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    MARK,
    ONCE,
    app,
    claim,
    config,
    database,
    definition,
    edited,
    flux,
    namespace,
    release,
    secret,
    stateful_set,
    storage_class,
    thing,
    workload,
)

RETAINING = storage_class(reclaimPolicy="Retain")
SECURITY = "pod-security.kubernetes.io/enforce"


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


def test_a_label_that_is_no_text_takes_the_mark_among_the_labels_along():
    assert judge(app(claim(labels=MARK | {"tier": "1"})), app()).errors == set()
    lost = judge(app(claim(labels=MARK | {"tier": 1})), app()).finding("data-loss", "pg")
    assert "`tier` is not in quotes" in lost.message
    unmarked = judge(app(claim(labels=MARK)), app(claim(labels=MARK | {"tier": 1})))
    assert unmarked.errors == {"protection-dropped pg"}


def test_an_edit_that_destroys_blocks_whatever_the_mark():
    stack = thing("infra.contrib.fluxcd.io/v1alpha2", "Terraform", "net", MARK, spec={})
    assert judge(app(stack), app(edited(stack, "spec.destroy", True))).errors == {"data-loss net"}
    assert judge(app(stack), app(edited(stack, "spec.path", "b"))).notes == {"not-analysed net"}


@pytest.mark.parametrize(
    ("old", "new", "errors", "warnings"),
    [
        (namespace(), namespace(labels={SECURITY: "restricted"}), set(), set()),
        (
            namespace(),
            namespace(notes={"owned by": "a"}),
            {"data-loss data", "apply-rejected data"},
            set(),
        ),
        (namespace(), edited(namespace(), "spec.finalizers", ["a"]), set(), {"not-analysed data"}),
        (namespace(), namespace(labels={SECURITY: "${LEVEL}"}), set(), {"not-analysed data"}),
        (database(), database(size="6Gi"), set(), set()),
        (database(), database(size="4Gi"), {"data-loss main"}, set()),
        (database(), edited(database(), "spec.instances", 2), set(), {"not-analysed main"}),
        (
            definition(),
            edited(definition(), "spec.names.shortNames", ["pg"]),
            set(),
            {"not-analysed clusters.postgresql.cnpg.io"},
        ),
    ],
)
def test_under_force_an_edit_is_known_valid_known_invalid_or_a_warning(old, new, errors, warnings):
    result = judge(app(old, force=True), app(new, force=True))
    assert (result.errors, result.warnings) == (errors, warnings)


def test_no_mark_is_advised_against_a_forced_namespace():
    base, head = (app(x, claim(), force=True) for x in (namespace(), namespace(labels={"a": "?"})))
    assert "No prune mark protects" in judge(base, head).finding("data-loss", "pg").advice


def test_without_force_an_unknown_edit_of_a_database_is_a_note():
    result = judge(app(database()), app(edited(database(), "spec.instances", 2)))
    assert (result.alarms, result.notes) == (set(), {"not-analysed main"})


def scaled(autoscaler=None, **spec):
    objects = [stateful_set(retention={"whenScaled": "Delete"}, **spec)]
    if autoscaler:
        target = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"}
        limits = dict(zip(("minReplicas", "maxReplicas"), autoscaler, strict=True))
        spec = {"scaleTargetRef": target} | limits
        objects.append(thing("autoscaling/v2", "HorizontalPodAutoscaler", "scaler", spec=spec))
    return app(*objects)


@pytest.mark.parametrize(
    ("base", "head", "loses"),
    [
        (scaled(replicas=2), scaled(replicas=2, ordinals={"start": 1}), True),
        (scaled(replicas=2, ordinals={"start": 1}), scaled(replicas=3), False),
        (scaled(replicas=1), scaled(), False),
        (scaled(replicas=3), scaled((3, 5)), True),
        (scaled(replicas=3), scaled((3, 5), replicas=3), False),
        (scaled((2, 5)), scaled((1, 5)), True),
        (scaled((2, 5)), scaled((3, 9)), False),
        (scaled((2, 5)), scaled(), False),
        (scaled((2, 5)), scaled(replicas=2), True),
    ],
)
def test_each_way_to_scale_down(base, head, loses):
    assert judge(base, head).errors == ({"data-loss db"} if loses else set())


def test_a_set_takes_a_claim_along_only_under_its_live_policy():
    own, owning = claim("data-db-0", MARK), stateful_set(retention={"whenDeleted": "Delete"})
    assert judge(app(own, owning), app(own)).actions["data-db-0"] == "recreated"
    assert "data-db-0" not in judge(app(own, stateful_set()), app(own)).actions


def owned(**fields):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "uid": "1"}
    return edited(claim(notes=MARK, **fields), "metadata.ownerReferences", [owner])


def test_an_owner_reference_waits_for_the_next_edit():
    assert judge(app(claim(notes=MARK)), app(owned())).alarms == {"protection-dropped pg"}
    assert judge(app(owned()), app(owned(labels={"a": "b"}))).errors == {"data-loss pg"}


def test_an_owner_takes_what_names_it_along():
    assert judge(app(config(), owned()), app(owned())).errors == {"data-loss pg"}


def external(**spec):
    return thing("external-secrets.io/v1", "ExternalSecret", "login", spec=spec)


def test_the_secret_of_an_external_secret_is_still_in_use():
    user = edited(workload(), "spec.template.spec.imagePullSecrets", [{"name": "login"}])
    base = app(user, external())
    assert judge(base, app(user)).alarms == {"still-in-use login"}
    assert judge(base, app(user, external(target={"name": "x"}))).alarms == {"still-in-use login"}
    assert judge(app(user, secret("login")), base).alarms == set()


def test_a_volume_is_in_use_by_the_claim_that_it_is_reserved_for():
    reserved = {"claimRef": {"namespace": "data", "name": "pg"}}
    volume = thing("v1", "PersistentVolume", "disk", namespace=None, spec=reserved)
    assert judge(app(volume, claim()), app(claim())).alarms == {"still-in-use disk"}


def generator(name="login", **spec):
    drawn = [{"sourceRef": {"generatorRef": {"kind": "Password", "name": "one"}}}]
    return edited(external(dataFrom=drawn, **spec), "metadata.name", name)


def test_a_generated_password_is_drawn_anew_unless_it_never_refreshes():
    def relabelled(body):
        return judge(app(body), app(edited(body, "metadata.labels.a", "b"))).alarms

    assert relabelled(generator(refreshPolicy="OnChange")) == {"secret-regenerated login"}
    assert relabelled(generator(refreshPolicy="CreatedOnce")) == set()
    once = {"refreshInterval": "0"}
    renamed = judge(app(generator(**once)), app(generator("other", **once)))
    assert renamed.alarms == {"data-loss login", "secret-regenerated login"}


def test_a_sealed_secret_may_be_renamed_only_within_its_scope():
    def sealed(name, notes=None, text="QWc="):
        spec = {"encryptedData": {"a": text}}
        return app(thing("bitnami.com/v1alpha1", "SealedSecret", name, notes, spec=spec))

    wide = {"sealedsecrets.bitnami.com/namespace-wide": "true"}
    assert judge(sealed("a"), sealed("b")).errors == {"sealed-elsewhere b"}
    assert judge(sealed("a"), sealed("a", wide)).errors == {"sealed-elsewhere a"}
    assert judge(sealed("a", wide), sealed("b", wide)).alarms == set()
    assert judge(sealed("a"), sealed("b", text="QWg=")).alarms == set()


def test_a_load_balancer_loses_its_address_unless_it_asks_for_it():
    def balancer(name, **spec):
        return app(thing("v1", "Service", name, spec={"type": "LoadBalancer"} | spec))

    pinned = {"loadBalancerIP": "192.0.2.1"}
    assert judge(balancer("a"), balancer("b")).alarms == {"address-lost a"}
    assert judge(balancer("a", **pinned), balancer("b", **pinned)).alarms == set()
    assert judge(balancer("a"), app()).alarms == set()


def test_a_health_check_may_name_what_an_unopened_chart_makes():
    check = [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "namespace": "data"}]
    assert judge(app(release()), app(release(), healthChecks=check)).alarms == set()
    assert judge(app(config()), app(config(), healthChecks=check)).alarms == {"never-ready app"}
    assert judge(app(config()), app(config(), healthChecks=check, wait=True)).alarms == set()


def test_a_claim_that_binds_late_is_fine_beside_its_workload():
    late = storage_class(volumeBindingMode="WaitForFirstConsumer")
    head = app(late, claim(), workload(mounts="pg"), wait=True)
    assert judge(app(late, wait=True), head).alarms == set()


def test_a_resource_cannot_come_before_the_kustomization_that_defines_it():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [], "b": []}
    assert judge(base, base | {"a": [database()], "b": [definition()]}).errors == {
        "apply-rejected main"
    }
    assert judge(base, base | {"a": [definition()], "b": [database()]}).alarms == set()


def test_what_never_returns_is_not_said_to_vanish_for_a_while():
    base = {ENTRY: [flux("a"), flux("b", suspend=True)], "a": [config()], "b": []}
    found = judge(base, base | {"a": [], "b": [config()]}).finding("move-race", "settings")
    assert found.message.startswith("is deleted and not created again.")


def test_what_another_controller_adopts_is_not_said_to_be_unmanaged():
    result = judge(app(secret("login", MARK)), app(external()))
    assert result.alarms == set()
    assert "ExternalSecret/data/login takes it over" in result.finding("orphaned", "login").message


def test_a_release_adopts_under_the_name_that_helm_gives_it():
    orphan = config(notes=MARK | {"meta.helm.sh/release-name": "data-wiki"})
    assert not judge(app(orphan), app(release(targetNamespace="data"))).alarms
    assert judge(app(orphan), app(release())).warnings == {"orphaned settings"}


def test_owners_whose_copies_differ_only_in_labels_block_only_over_data():
    def shared(make):
        base = {ENTRY: [flux("a"), flux("b")], "a": [make()], "b": []}
        return judge(base, base | {"b": [make(labels={"app": "b"})]})

    assert shared(config).warnings == {"two-owners settings"}
    assert shared(claim).errors == {"two-owners pg"}


def test_a_kustomization_prunes_its_own_variables_before_it_fails_without_them():
    reading = {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}}
    result = judge(app(config(namespace="flux-system"), claim(), **reading), app(**reading))
    assert result.errors == {"build-fails app", "data-loss pg"}


def test_variables_that_are_applied_once_stay_as_they_were():
    def tree(variable):
        variables = config(notes=ONCE, namespace="flux-system") | {"data": {variable: "pg"}}
        reading = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
        return app(variables, claim(f"${{{variable}:=spare}}"), postBuild=reading)

    assert judge(tree("CLAIM"), tree("VOLUME")).errors == {"data-loss pg"}
