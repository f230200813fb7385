"""A Pod's volumes, gathered from the mounts of its containers."""

from tests.support.estates import pod


def by_name(items):
    return {item["name"]: item for item in items}


def test_each_source_of_a_volume(pod_of):
    spec = pod_of(
        """mounts: {/a: {nfs: "nas:/x:y"}, /b: {hostPath: /var/log}, /c: {existingClaim: theirs},
        /d: {scratch: 1Gi, memory: true}, /e: {scratch: unlimited}}"""
    )
    assert [{k: v for k, v in each.items() if k != "name"} for each in spec["volumes"]] == [
        {"nfs": {"server": "nas", "path": "/x:y"}},
        {"hostPath": {"path": "/var/log"}},
        {"persistentVolumeClaim": {"claimName": "theirs"}},
        {"emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}},
        {"emptyDir": {}},
    ]


def test_containers_share_a_volume_only_where_they_mean_the_same(pod_of):
    spec = pod_of(
        """mounts: {/m: {nfs: "a:/"}, /run: {scratch: 1Mi, volume: run}}, sidecars: {
        s: {image: j, mounts: {/m: {nfs: "b:/"}, /sock: {volume: run}}}}"""
    )
    own, other = ([m["name"] for m in c["volumeMounts"]] for c in spec["containers"])
    volumes = by_name(spec["volumes"])
    assert [volumes[names[0]]["nfs"]["server"] for names in (own, other)] == ["a", "b"]
    assert own[1] == other[1] == "run"


def test_volume_names_are_valid_and_distinct(estate):
    paths = ["/a/b", "/a-b", "/A_b/", "/" + "x" * 80]
    mounts = ", ".join(f"{path}: {{scratch: 1Gi}}" for path in paths)
    estate.project("app", f"workloads: {{w: {{image: i, mounts: {{{mounts}}}}}}}")
    names = {volume["name"] for volume in pod(estate.objects()["Deployment/app/w"])["volumes"]}
    assert len(names) == 4
    assert all(len(name) <= 63 and name.replace("-", "").isalnum() for name in names)
