"""What a cluster must provide."""

from render.manifests.tree import render_tree
from render.workspace.estates import open_folder

PLATFORM = """
    flux:
      sourceRef: {kind: OCIRepository, name: fleet}
      decryption: {serviceAccountName: sops, secretRef: {name: age}}
    ingress: {gateway: network/public}
    """
APP = """
    flux:
      substituteFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: x, optional: true}]
    claims:
      copy:
        size: 1Gi
        durability: reconstructible
        dataSourceRef:
          {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: s, namespace: old}
      files: {size: 1Gi, durability: reconstructible, className: nas, volumeName: photos}
    secrets: {pay: {external: {store: vault, key: k}}}
    workloads:
      web:
        image: i
        ports: {http: 80}
        envFrom: [{secret: pay}]
        mounts: {/a: {claim: files}, /b: {existingClaim: theirs}}
        pod: {priorityClassName: high, runtimeClassName: gvisor, serviceAccountName: robot}
      agent: {image: i, namespace: monitoring, pod: {priorityClassName: system-node-critical}}
    routes: {web: {host: a.example, to: web}}
    releases:
      db:
        chart: db
        version: 1.0.0
        sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}
        values: {secret: hunter2, serviceAccountName: made-by-the-chart}
        spec: {targetNamespace: databases}
    """
HOST = "workloads: {web: {image: i, mounts: {/srv: {existingClaim: pages}}}}"
GUEST = """
    namespace: {name: wiki, create: false}
    claims: {pages: {size: 1Gi, durability: recoverable}}
    """


def needs(estate):
    found = {}
    for heading, thing in sorted(render_tree(open_folder(estate.root)).needs["main"]):
        found.setdefault(heading, []).append(thing)
    return found


def test_the_list_has_all_that_the_objects_name(estate):
    found = needs(estate.platform(PLATFORM).project("app", APP))
    assert found == {
        "CRDs": [
            "ExternalSecret.external-secrets.io",
            "HTTPRoute.gateway.networking.k8s.io",
            "HelmRelease.helm.toolkit.fluxcd.io",
        ],
        "ConfigMaps": ["flux-system/settings"],
        "Gateways": ["network/public"],
        "PersistentVolumes": ["photos"],
        "Secrets": ["flux-system/age"],
        "ServiceAccounts": ["app/robot", "flux-system/sops"],
        "claims": ["app/theirs"],
        "feature gates": [
            "CrossNamespaceVolumeDataSource (Kubernetes)",
            "ObjectLevelWorkloadIdentity (kustomize-controller)",
        ],
        "namespaces": ["databases", "monitoring"],
        "other objects": ["VolumeSnapshot/old/s"],
        "priority classes": ["high"],
        "runtime classes": ["gvisor"],
        "secret stores": ["vault"],
        "sources": ["HelmRepository/flux-system/charts", "OCIRepository/flux-system/fleet"],
        "storage classes": ["a default one", "nas"],
    }
    assert "  priority classes: high\n" in estate.ok("build").err


def test_what_another_project_on_the_cluster_has_is_left_out(estate):
    estate.project(
        "app", "workloads: {a: {image: i, namespace: ops, pod: {priorityClassName: high}}}"
    )
    estate.project("ops", "manifests: [class.yaml]\ncluster: far")
    priority = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}}"
    estate.write({"projects/ops/class.yaml": priority})
    assert needs(estate) == {"namespaces": ["ops"], "priority classes": ["high"]}
    assert needs(estate.edit("projects/ops/project.yaml", "far", "main")) == {}


def test_a_guest_does_not_wait_for_the_host_that_needs_its_claim(estate):
    estate.project("other").ok("build")
    estate.commit()
    objects = estate.project("wiki", HOST).project("wiki-data", GUEST).objects()
    assert "dependsOn" not in objects["Kustomization/flux-system/default-wiki-data"]["spec"]
    assert needs(estate) == {"storage classes": ["a default one"]}
    assert "warning" not in estate.ok("build").err
    assert estate.diff()["findings"] == []


def test_one_that_is_told_to_wait_for_it_is_pointed_out(estate):
    estate.project("wiki", HOST).project("between", "dependsOn: [wiki]")
    said = estate.project("wiki-data", GUEST + "dependsOn: [between]").ok("build").err
    assert "neither 'wiki' nor 'wiki-data' would start" in said and "wiki/pages (claims)" in said
