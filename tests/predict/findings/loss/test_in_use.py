from tests.support.loading import judge
from tests.support.trees import (
    app,
    claim,
    edited,
    secret,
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
