"""The hand-over removes only what the Projects hold whole, and names the rest."""

import pytest
import yaml

from tests.support.handover import hand_written, handed_over, listing, one_app, refused, run, write
from tests.support.trees import ENTRY, claim, config, flux, namespace, secret

STOPPER = "app/kustomization.yaml"


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_parent_and_its_child_leave_no_file_behind(estate, is_listed):
    child = flux("app", namespace="data", targetNamespace="data")
    write(estate, {ENTRY: [flux("apps")], "apps": [namespace(), child], "app": [claim()]})
    left = {f"{ENTRY}/estate.yaml"}
    if is_listed:
        estate.write({f"{ENTRY}/kustomization.yaml": "resources: [objects.yaml] # ours\n"})
        left.add(f"{ENTRY}/kustomization.yaml")
    handed_over(estate, "--all")
    assert hand_written(estate).keys() == left
    assert {"Kustomization/data/app", "Namespace/data"} <= estate.objects().keys()
    if is_listed:
        assert estate.files()[f"{ENTRY}/kustomization.yaml"] == b"resources: [estate.yaml] # ours\n"


def test_a_kustomization_is_cut_out_of_a_file_that_has_others(estate):
    other = "# Stays.\r\n" + yaml.dump(config(namespace="flux-system")).replace("\n", "\r\n")
    text = other + "---\r\n" + yaml.dump(flux("app")).replace("\n", "\r\n")
    handed_over(one_app(estate).write({f"{ENTRY}/objects.yaml": text.encode()}))
    assert estate.files()[f"{ENTRY}/objects.yaml"] == other.encode()


def test_a_parent_that_stays_keeps_its_folder(estate):
    write(estate, {ENTRY: [flux("apps")], "apps": [flux("app")], "app": [namespace(), claim()]})
    handed_over(estate)
    assert estate.files("apps") == {".gitkeep": b""}


def test_an_app_that_is_switched_off_is_kept_with_its_base_and_never_applied(estate):
    write(one_app(estate), {"base": [config()], "app/seasonal": [claim("archive")]})
    files = {
        "app/seasonal/kustomization.yaml": listing("objects.yaml", "../../base"),
        "base/kustomization.yaml": listing("objects.yaml"),
    }
    estate.write(files | {STOPPER: listing("objects.yaml", "../base") + "# - seasonal\n"})
    said = handed_over(estate)
    assert "so it is not imported:\n  app/seasonal/\n" in said
    assert hand_written(estate).keys() == {
        *(f"{ENTRY}/estate.yaml", STOPPER, "app/seasonal/objects.yaml", "base/objects.yaml", *files)
    }
    assert b"fails on purpose" in estate.files()[STOPPER]


def test_the_base_of_a_cluster_that_was_not_read_is_kept(estate):
    write(one_app(estate, config()), {"elsewhere": [flux("app")]})
    before = estate.files("app")
    handed_over(estate)
    assert estate.files("app").keys() == before.keys()


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ({"app/key.yaml": yaml.dump(secret(stringData={"a": "hunter2"}))}, {}),
        ({"app/key.env": "a=hunter2\n"}, {"secretGenerator": [{"name": "k", "envs": ["key.env"]}]}),
        ({}, {"secretGenerator": [{"name": "k", "literals": ["a=hunter2"]}]}),
    ],
)
def test_the_only_copy_of_a_secrets_value_is_kept(estate, files, fields):
    resources = [path.removeprefix("app/") for path in files if path.endswith(".yaml")]
    text = listing("objects.yaml", *resources, namespace="data", **fields)
    said = handed_over(one_app(estate).write(files | {STOPPER: text}))
    holders = [path for path, data in estate.files().items() if b"hunter2" in data]
    assert holders == [min(files, default=STOPPER)]
    assert holders[0] in said.split("it has the values of a Secret")[1]


def test_a_file_with_an_object_that_the_build_drops_is_kept(estate):
    dropping = yaml.dump(config("unused") | {"$patch": "delete"})
    one_app(estate, config("unused"))
    estate.write({STOPPER: listing("objects.yaml", patches=[{"patch": dropping}])})
    assert "no Project has its ConfigMap/data/unused:\n  app/objects.yaml" in handed_over(estate)


def test_a_kustomization_that_another_cluster_shares_the_file_of_is_refused(estate):
    write(estate, {"common": [flux("app")], "app": [namespace()]})
    patch = yaml.dump([{"op": "add", "path": "/spec/ignore", "value": [{"paths": ["/x"]}]}])
    odd = [{"target": {"name": "app"}, "patch": patch}]
    for name, fields in {"main": {}, "other": {"patches": odd}}.items():
        text = listing("../../common/objects.yaml", **fields)
        estate.write({f"clusters/{name}/kustomization.yaml": text})
    before = estate.files()
    result = run(estate, "--all", "--step=protect")
    assert (result.status, estate.files()) == (1, before)
    assert "an object that is not imported comes from the same lines" in result.out


def test_a_parent_whose_build_would_break_is_seen_before_the_first_merge(estate):
    patch = yaml.dump(flux("app", interval="1h"))
    text = listing("objects.yaml", patches=[{"patch": patch}])
    one_app(estate).write({f"{ENTRY}/kustomization.yaml": text})
    assert "would stop, since its build fails" in refused(estate, "app", "--step=protect")
