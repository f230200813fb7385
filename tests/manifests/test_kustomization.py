"""The Flux Kustomization that applies one Placement."""

from tests.support.estates import notes


def test_the_retry_interval_is_the_projects_or_else_the_platforms(estate):
    def intervals():
        found = (body for body in estate.objects().values() if body["kind"] == "Kustomization")
        return [body["spec"]["retryInterval"] for body in found]

    estate.project("a").project("b", "flux: {retryInterval: 10s}")
    assert intervals() == ["1m", "10s"]
    estate.platform("flux: {retryInterval: 2m}")
    assert intervals() == ["2m", "10s"]


def test_a_kustomization_in_another_namespace_finds_its_source_and_its_neighbours(estate):
    estate.project("db").project("top", "dependsOn: [app]")
    estate.project("app", "flux: {namespace: games, timeout: 15m}\ndependsOn: [db]")
    assert "namespaces: games" in estate.ok("build").err
    objects = estate.objects()
    spec = objects["Kustomization/games/default-app"]["spec"]
    assert (spec["sourceRef"]["namespace"], spec["timeout"]) == ("flux-system", "15m")
    assert spec["dependsOn"] == [{"name": "default-db", "namespace": "flux-system"}]
    after = objects["Kustomization/flux-system/default-top"]["spec"]["dependsOn"]
    assert after == [{"name": "default-app", "namespace": "games"}]


def test_flux_substitutes_in_everything_but_the_backup_scripts(estate):
    source = {"kind": "Secret", "name": "vars"}
    body = f"flux: {{substituteFrom: [{source}]}}\n"
    body += "claims: {files: {size: 1Gi, durability: recoverable}}"
    objects = estate.project("app", body).objects()
    applier = objects["Kustomization/flux-system/default-app"]
    assert applier["spec"]["postBuild"] == {"substituteFrom": [source]}
    backup = objects["CronJob/app/files-backup"]
    assert notes(backup)["kustomize.toolkit.fluxcd.io/substitute"] == "disabled"
