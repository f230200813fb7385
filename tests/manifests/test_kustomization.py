"""The Flux Kustomization of a Placement."""


def test_the_retry_interval_is_the_projects_or_else_the_platforms(estate):
    def intervals():
        found = (body for body in estate.objects().values() if body["kind"] == "Kustomization")
        return [body["spec"]["retryInterval"] for body in found]

    estate.project("a").project("b", "flux: {retryInterval: 10s}")
    assert intervals() == ["1m", "10s"]
    estate.platform("flux: {retryInterval: 2m}")
    assert intervals() == ["2m", "10s"]
