import pytest

from tests.support.loading import judge
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    edited,
    flux,
    secret,
    stateful_set,
    thing,
    workload,
)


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


@pytest.mark.parametrize(("template", "is_used"), [("data", False), ("other", True)])
def test_a_claim_template_takes_the_place_of_a_volume_of_its_name(template, is_used):
    user = stateful_set(template=template, mounts="pg")
    assert ("still-in-use pg" in judge(app(user, claim()), app(user)).errors) == is_used


def disk(path="/a"):
    spec = {"nfs": {"server": "nfs.example.com", "path": path}}
    return thing("v1", "PersistentVolume", "disk", namespace=None, spec=spec)


@pytest.mark.parametrize(
    ("claims", "warning"), [([claim(volumeName="disk")], "still-in-use"), ([], "move-race")]
)
def test_a_volume_that_moves_comes_back_only_if_it_is_not_bound(claims, warning):
    base = {ENTRY: [flux(x) for x in "abc"], "a": [disk()], "b": [], "c": claims}
    result = judge(base, base | {"a": [], "b": [disk()]})
    assert result.warnings == result.alarms == {f"{warning} disk"}


def test_force_waits_for_ever_for_a_bound_volume_to_go():
    base, head = (app(disk(path), claim(volumeName="disk"), force=True) for path in ("/a", "/b"))
    assert judge(base, head).errors == {"still-in-use disk"}
