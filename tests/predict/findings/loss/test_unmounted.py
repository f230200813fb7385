import pytest

from tests.support.loading import judge
from tests.support.trees import MARK, app, claim, config, edited, stateful_set, thing, workload

WARNS = {"claim-replaced pg"}
POSTGRES = "/var/lib/postgresql/data"
PG = {"name": "data", "persistentVolumeClaim": {"claimName": "pg"}}


def mount(path="/data", **fields):
    return {"name": "data", "mountPath": path} | fields


def container(*mounts, image="example/db:1", name="main", env=None, **fields):
    variables = [{"name": name, "value": value} for name, value in (env or {}).items()]
    return {"name": name, "image": image, "volumeMounts": mounts, "env": variables} | fields


def running(*containers, volume=PG, name="db"):
    pod = {"containers": containers, "volumes": [volume]}
    return edited(workload(name), "spec.template.spec", pod)


def alarms(before, after, notes=MARK):
    return judge(app(claim(notes=notes), before), app(claim(notes=notes), after)).alarms


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (container(mount()), container()),
        (container(mount()), container(mount("/srv"))),
        (container(mount()), container(mount("/srv"), name="renamed")),
        (container(mount()), container(mount(subPath="db"))),
        (container(mount(subPath="db")), container(mount())),
        (container(mount(subPath="db")), container(mount(subPath="new"), image="example/db:2")),
        (container(mount(subPath="a"), mount("/b", subPath="b")), container(mount(subPath="a"))),
        (
            container(mount(), env={"DATA_DIR": "/data/a"}),
            container(mount(), env={"DATA_DIR": "/data/b"}),
        ),
        (
            container(mount(), args=["--datadir=/data"]),
            container(mount(), args=["--datadir", "/tmp"]),
        ),
        (
            container(mount(POSTGRES), image="postgres:16"),
            container(mount(POSTGRES), image="postgres:16", env={"PGDATA": f"{POSTGRES}/pg"}),
        ),
        (
            container(mount(POSTGRES), image="postgres:16", env={"PGDATA": f"{POSTGRES}/pg"}),
            container(mount(POSTGRES), image="postgres:16"),
        ),
    ],
)
def test_an_app_that_no_longer_finds_its_files_is_a_warning(before, after):
    assert alarms(running(before), running(after)) == WARNS


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (container(mount()), container(mount("/data/"))),
        (container(mount()), container(mount(), mount("/logs", subPath="logs"))),
        (container(mount("/data/a", subPath="a")), container(mount())),
        (container(mount()), container(mount("/srv"), image="example/db:2")),
        (container(mount()), container(mount("/srv"), env={"HOME": "/srv"})),
        (container(mount(readOnly=True)), container()),
        (container(mount(), env={"LOGS": "/data/a"}), container(mount(), env={"LOGS": "/tmp"})),
        (
            container(mount(), env={"PGDATA": "/data/pg"}),
            container(mount(subPath="pg"), env={"PGDATA": "/data"}),
        ),
        (
            container(mount(POSTGRES), image="postgres:16"),
            container(mount(POSTGRES), image="postgres:16", env={"PGDATA": POSTGRES}),
        ),
    ],
)
def test_an_app_that_still_finds_them_is_quiet(before, after):
    assert alarms(running(before), running(after)) == set()


def test_postgres_18_keeps_its_data_in_another_folder():
    old, new = (running(container(mount(POSTGRES), image=f"postgres:{tag}")) for tag in (17, 18))
    assert alarms(old, new) == WARNS | {"major-upgrade db"}


@pytest.mark.parametrize(
    "volume",
    [{"name": "data", "emptyDir": {}}, PG | {"persistentVolumeClaim": {"claimName": "typo"}}],
)
def test_a_volume_may_stop_being_the_claim(volume):
    assert alarms(running(container(mount())), running(container(mount()), volume=volume)) == WARNS


def test_a_config_map_may_tell_the_app_of_its_new_path():
    def tree(path):
        main = container(mount(path), envFrom=[{"configMapRef": {"name": "settings"}}])
        return app(claim(), config(value=path), running(main))

    assert judge(tree("/data"), tree("/srv")).alarms == set()


def test_a_claim_may_go_over_to_another_workload():
    base = app(claim(), running(container(mount())))
    head = app(claim(), running(container()), running(container(mount()), name="store"))
    assert judge(base, head).alarms == set()


def test_a_job_and_a_cache_are_no_cause_for_alarm():
    def job(*mounts):
        template = running(container(*mounts))["spec"]["template"]
        spec = {"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}}
        return thing("batch/v1", "CronJob", "tidy", spec=spec)

    assert alarms(job(mount()), job()) == set()
    cache = {"gitops-render/durability": "reconstructible"}
    assert alarms(running(container(mount())), running(container()), cache) == set()


def test_the_claims_of_a_set_are_reported_on_the_set():
    base, head = (
        app(edited(stateful_set(), "spec.template.spec.containers", [container(one)]))
        for one in (mount(), mount(subPath="db"))
    )
    assert judge(base, head).warnings == {"claim-replaced db"}
