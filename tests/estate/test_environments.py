"""Environments: those of the Platform, and those that are files of their own."""

import pytest

from tests.support.estates import objects_in

WIKI = """
    claims:
      pages: {size: 1Gi, durability: recoverable}
    workloads:
      web: {image: i, ports: {http: 80}, mounts: {/p: {claim: pages}}}
    routes:
      web: {host: "wiki.{{ vars.domain }}", to: web}
    """
ONE = "environments: {live: {cluster: east, vars: {domain: example.com}}}"
TWO = """
    environments:
      live:
        vars: {domain: example.com}
        clusters: {east: {}, west: {vars: {domain: west.example.com}}}
    """
PREVIEW = """
    apiVersion: render/v1
    kind: Environment
    name: pr-1
    cluster: east
    namespaceSuffix: -pr-1
    ephemeral: true
    projects: [wiki]
    vars: {domain: pr-1.example.com}
    """
FILE = "environments/pr-1.yaml"


@pytest.fixture
def wiki(estate):
    return estate.platform(ONE).project("wiki", WIKI)


def built(estate):
    estate.ok("build")
    estate.commit()
    return estate


def actions(report, cluster):
    return {(c["action"], c["id"]) for c in report["changes"] if c["cluster"] == cluster}


def errors(report):
    return {
        (f["cluster"], f["code"], f["id"]) for f in report["findings"] if f["severity"] == "error"
    }


def held(estate, environment):
    estate.ok("build")
    return sorted(path.name for path in estate.root.glob(f"rendered/projects/{environment}/*"))


def test_adding_a_cluster_changes_only_a_path_on_the_first(wiki):
    before = built(wiki).files("rendered/projects/live/wiki")
    report = wiki.platform(TWO).diff()
    assert report["findings"] == []
    assert actions(report, "east") == {("configured", "Kustomization/flux-system/live-wiki")}
    assert {action for action, _ in actions(report, "west")} == {"created"}
    assert wiki.files("rendered/projects/live.east/wiki") == before
    assert not (wiki.root / "rendered/projects/live").exists()
    west = objects_in(wiki.root / "rendered/projects/live.west")
    assert west["Ingress/wiki/web"]["spec"]["rules"][0]["host"] == "wiki.west.example.com"


@pytest.mark.parametrize("other", ["", "\n      tools: {cluster: west, projects: []}"])
def test_dropping_a_cluster_blocks_until_it_is_retired(wiki, other):
    both, east = TWO.rstrip() + other, TWO.rstrip().replace(", west: {vars", "} #") + other
    built(wiki.platform(both))
    report = wiki.platform(east).diff()
    assert ("west", "data-abandoned", "PersistentVolumeClaim/wiki/pages") in errors(report)
    assert {cluster for cluster, _, _ in errors(report)} == {"west"}
    assert "To take an environment off a cluster" in str(report["findings"])

    report = wiki.platform(both.replace("west: {vars", "west: {retire: closed, vars")).merge()
    assert ("deleted", "Deployment/wiki/web") in actions(report, "west")
    assert actions(report, "east") == set()
    fate = "deleted" if other else "orphaned"
    assert (fate, "PersistentVolumeClaim/wiki/pages") in actions(
        wiki.platform(east).merge(), "west"
    )


def test_one_promotion_serves_every_cluster(wiki):
    stages = TWO.replace(
        "live:", "dev: {vars: {domain: a.b}}\n      live:\n        promoteFrom: dev"
    )
    assert wiki.platform(stages).ok("promote", "wiki", "--to", "live").err.count("Promoted") == 1
    assert held(wiki, "live.east") == held(wiki, "live.west") == ["wiki"]
    [_, live] = wiki.ok("status", "--format=json").json["projects"][0]["stages"]
    assert (live["state"], live["clusters"]) == ("current", ["east", "west"])
    explained = wiki.ok("explain", "west:PersistentVolumeClaim/wiki/pages").out
    assert "file:   rendered/projects/live.west/wiki/claims.yaml" in explained
    assert "east" not in explained


def test_each_cluster_has_its_own_repository_and_restore(wiki):
    offsite = "durability: {recoverable: {repository: 's3:h/b'}}\n    backup: {secret: s}"
    wiki.platform(TWO + offsite + "\n    secrets: {defaultSource: vault}")
    assert "add --cluster with one of: east, west" in wiki.run("restore", "wiki/pages").err
    job = wiki.ok("restore", "wiki/pages", "--cluster", "west", "--offsite").out
    assert "s3:h/b/west/wiki/pages" in job


def test_a_project_on_one_of_the_clusters_can_be_needed_only_there(wiki):
    wiki.platform(TWO).project("single", "cluster: west\ndependsOn: [wiki]")
    assert (held(wiki, "live.east"), held(wiki, "live.west")) == (["wiki"], ["single", "wiki"])
    wiki.project("everywhere", "dependsOn: [single]")
    assert "needs 'single', which is on cluster 'west', not 'east'" in wiki.errors()


def test_a_preview_holds_what_it_names_and_what_that_needs(wiki):
    wiki.platform(ONE + "\nsecrets: {defaultSource: vault}").write({FILE: PREVIEW})
    needs = "dependsOn: [db]\n    secrets: {a: {copy: {}}}\n    claims:"
    wiki.project("wiki", WIKI.replace("claims:", needs, 1))
    wiki.project("vault", "secrets: {a: {filled: true}}")
    wiki.project("db", "namespace: {name: data, create: false}")
    wiki.project("host", "namespace: {name: data}")
    wiki.project(
        "other", 'routes: {r: {host: "{{ vars.only }}", to: "s:80"}}\nmanifests: [../../m]'
    )
    wiki.write({"m": "{apiVersion: v1, kind: Service, metadata: {name: s}}"})
    wiki.edit("platform.yaml", "vars: {", "vars: {only: live.example.com, ")
    assert held(wiki, "pr-1") == ["db", "host", "vault", "wiki"]
    listed = wiki.ok("status", "--format=json").json["projects"]
    assert [each["name"] for each in listed if not each["stages"][1]["enabled"]] == ["other"]
    assert "pr-1" not in wiki.ok("explain", "projects/other/project.yaml").out
    assert wiki.ok("explain", FILE).out.count("in 'pr-1'") == 4


@pytest.mark.parametrize("cluster", ["east", "lab"])
def test_deleting_a_previews_file_deletes_all_of_it(wiki, cluster):
    wiki.edit("platform.yaml", "{live:", "{previews: {cluster: lab, projects: []}, live:")
    before = built(wiki).files()
    added = wiki.write({FILE: PREVIEW.replace("east", cluster)}).merge()
    (wiki.root / FILE).unlink()
    removed = wiki.merge()
    assert ("created", "PersistentVolumeClaim/wiki-pr-1/pages") in actions(added, cluster)
    assert actions(removed, cluster) == {("deleted", id) for _, id in actions(added, cluster)}
    assert wiki.files() == before


def test_a_preview_alone_on_its_cluster_is_warned_of(wiki):
    assert "warning" not in wiki.write({FILE: PREVIEW}).ok("build").err
    said = wiki.edit(FILE, "east", "lab").ok("build").err
    assert f"warning: {FILE}:4:7: cluster 'lab' holds only previews" in said


def test_deleting_a_lasting_environments_file_blocks(wiki):
    built(wiki.write({FILE: PREVIEW.replace("ephemeral: true", "")}))
    (wiki.root / FILE).unlink()
    assert ("east", "data-abandoned", "PersistentVolumeClaim/wiki-pr-1/pages") in errors(
        wiki.diff()
    )


def test_a_file_does_not_displace_the_default_environment_or_read_others_files(estate):
    theirs = {
        "environments/prod/a.yaml": "apiVersion: tanka.dev/v1alpha1\nkind: Environment\n",
        "environments/values.yaml": "{{ not: yaml",
    }
    estate.project("wiki").write(theirs | {FILE: PREVIEW.replace("east", "main")})
    assert "warning" not in estate.ok("build").err
    assert held(estate, "default") == held(estate, "pr-1") == ["wiki"]
    estate.edit(FILE, "apiVersion: render/v1", "")
    assert "looks like an Environment, and is not read" in estate.ok("build").err
    estate.write({FILE: ""})
    assert "this file is empty" in estate.ok("build").err


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[wiki]", "[wikki]", ":8:12: there is no Project 'wikki'"),
        ("name: pr-1", "name: live", "'live' is also defined at platform.yaml"),
        ("apiVersion: ", "apiVersion:\u00a0", "non-breaking space"),
        ("ephemeral", "ephemeal", "did you mean 'ephemeral'?"),
        ("kind: Environment", "kind: Enviroment", "did you mean 'Environment'?"),
        ("ephemeral: true", "clusters: {a: {}}", "cluster and clusters exclude each other"),
        ("ephemeral: true", "promoteFrom: liv", "did you mean 'live'?"),
        ("namespaceSuffix: -pr-1", "", "would be written twice"),
    ],
)
def test_a_faulty_file(wiki, old, new, words):
    assert words in wiki.write({FILE: PREVIEW.replace(old, new)}).errors()
