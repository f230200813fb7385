from tests.support.loading import judge
from tests.support.trees import (
    MARK,
    app,
    claim,
    config,
    release,
    secret,
    thing,
)


def external(**spec):
    return thing("external-secrets.io/v1", "ExternalSecret", "login", spec=spec)


def test_what_is_spared_is_a_warning():
    result = judge(app(claim(notes=MARK), config(notes=MARK)), app())
    assert (result.errors, result.warnings) == (set(), {"orphaned pg", "orphaned settings"})


def test_a_cluster_whose_entry_goes_is_left_as_it_is():
    result = judge(app(claim(), config()), None)
    assert result.actions == {"pg": "orphaned", "settings": "orphaned"}
    assert (result.errors, result.warnings) == (set(), {"orphaned flux-system", "orphaned pg"})


def test_what_another_controller_adopts_is_not_said_to_be_unmanaged():
    result = judge(app(secret("login", MARK)), app(external()))
    assert result.alarms == set()
    assert "ExternalSecret/data/login takes it over" in result.finding("orphaned", "login").message


def test_a_release_adopts_under_the_name_that_helm_gives_it():
    orphan = config(notes=MARK | {"meta.helm.sh/release-name": "data-wiki"})
    assert not judge(app(orphan), app(release(targetNamespace="data"))).alarms
    assert judge(app(orphan), app(release())).warnings == {"orphaned settings"}
