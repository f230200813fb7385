import pytest

from tests.support.loading import judge
from tests.support.trees import (
    MARK,
    app,
    claim,
    database,
    definition,
    edited,
    namespace,
    thing,
)

SECURITY = "pod-security.kubernetes.io/enforce"


def owned(**fields):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "uid": "1"}
    return edited(claim(notes=MARK, **fields), "metadata.ownerReferences", [owner])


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


def test_without_force_an_unknown_edit_of_a_database_is_a_note():
    result = judge(app(database()), app(edited(database(), "spec.instances", 2)))
    assert (result.alarms, result.notes) == (set(), {"not-analysed main"})


def test_an_owner_reference_waits_for_the_next_edit():
    assert judge(app(claim(notes=MARK)), app(owned())).alarms == {"protection-dropped pg"}
    assert judge(app(owned()), app(owned(labels={"a": "b"}))).errors == {"data-loss pg"}
