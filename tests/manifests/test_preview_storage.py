"""A preview and the storage of a kept environment."""

import pytest

from tests.support.estates import pod, preview

BOUND = 'claims: {d: {size: 1Gi, durability: recoverable, className: "", volumeName: photos}}'
MOUNTING = "workloads: {web: {image: i, mounts: {/photos: {%s}}}}"
NFS = 'nfs: "nas:/photos"'
IN_POD = "workloads: {web: {image: i, mounts: {/photos: {volume: v}}, pod: {volumes: [%s]}}}"


def opened(estate, body, more=""):
    return estate.project("app", body).write(preview("pr-1", more))


def is_read_only(objects, namespace):
    [container] = pod(objects[f"Deployment/{namespace}/web"])["containers"]
    return container["volumeMounts"][0].get("readOnly", False)


def test_it_gets_a_new_volume_in_place_of_the_bound_one(estate):
    objects = opened(estate, BOUND).objects()
    assert objects["PersistentVolumeClaim/app/d"]["spec"]["volumeName"] == "photos"
    assert objects["PersistentVolumeClaim/app-pr-1/d"]["spec"].keys() == {
        "accessModes",
        "resources",
    }
    assert "empty volume in place of the PersistentVolume 'photos'" in estate.ok("build").err


@pytest.mark.parametrize(
    "body",
    [
        MOUNTING % NFS,
        MOUNTING % "hostPath: /srv/photos",
        IN_POD % "{name: v, nfs: {server: nas, path: /photos}}",
        IN_POD % "{name: v, hostPath: {path: /srv/photos/}}",
    ],
)
def test_it_mounts_the_same_files_read_only(estate, body):
    objects = opened(estate, body).objects()
    assert (is_read_only(objects, "app"), is_read_only(objects, "app-pr-1")) == (False, True)
    assert estate.ok("build").err.count("read-only, since a kept environment uses it") == 1


def test_a_folder_inside_another_projects_export_counts(estate):
    estate.project("gallery", MOUNTING % 'nfs: "nas:/"')
    body = MOUNTING % NFS + "\nenabled: false\nenvironments: {pr-1: {enabled: true}}"
    assert is_read_only(opened(estate, body, "projects: [app]").objects(), "app-pr-1")


@pytest.mark.parametrize(
    ("mount", "more"),
    [
        ('nfs: "nas:/photos/{{ environment }}"', ""),
        (NFS + ', subPath: "{{ environment }}"', ""),
        ("hostPath: /srv/photos", "cluster: lab"),
        (NFS, "overrides: {app: {%s}}" % (MOUNTING % NFS)),
        (NFS, "overrides: {app: {%s}}" % (MOUNTING % "readOnly: false")),
    ],
)
def test_it_writes_to_its_own_files_and_where_an_override_says_so(estate, mount, more):
    assert not is_read_only(opened(estate, MOUNTING % mount, more).objects(), "app-pr-1")
    assert "kept environment" not in estate.ok("build").err


def test_an_override_of_something_else_grants_nothing(estate):
    more = "overrides: {app: {%s}}" % (MOUNTING % "subPath: new")
    assert is_read_only(opened(estate, MOUNTING % NFS, more).objects(), "app-pr-1")


def test_an_override_can_give_it_the_volume(estate):
    objects = opened(
        estate, BOUND, "overrides: {app: {claims: {d: {volumeName: photos}}}}"
    ).objects()
    assert objects["PersistentVolumeClaim/app-pr-1/d"]["spec"]["volumeName"] == "photos"


def test_a_volume_of_its_own_over_the_same_export_is_refused(estate):
    volume = """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: "photos-{{ environment }}"}
        spec: {nfs: {server: nas, path: /photos}}
        """
    opened(estate, "manifests: [volume.yaml.j2]").write({"projects/app/volume.yaml.j2": volume})
    assert "would let a preview write to the NFS export nas:/photos" in estate.errors()
