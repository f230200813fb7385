"""The trust rule by itself. Nothing here opens a connection."""

import pytest

from render.predict.sources.fetching import hosts
from render.predict.sources.fetching.hosts import FetchError, RemoteUrl, TrustedHosts
from tests.support.fetching import source
from tests.support.loading import side
from tests.support.trees import release, thing

OPERATOR = "fluxcd.controlplane.io/v1"
SET = {
    "inputs": [{"chart": {"url": "https://input.test"}}],
    "resourcesTemplate": "spec:\n  url: oci://template.test/<< inputs.name >>\n",
}
BASE = {
    "sources.yaml": [
        source("HelmRepository", "https://Charts.test/stable/"),
        source("GitRepository", "ssh://git@forge.test:22/team/fleet"),
        source("OCIRepository", "oci://plain.test:5000/app", insecure=True),
        thing(OPERATOR, "ResourceSet", "set", spec=SET),
        thing(OPERATOR, "FluxInstance", "flux", spec={"sync": {"url": "oci://sync.test/fleet"}}),
        release(values={"url": "https://value.test"}),
    ],
    "chart/Chart.yaml": {"dependencies": [{"repository": "https://dependency.test"}]},
}
TRUSTED = TrustedHosts(side(BASE), ["Allowed.test", "http://old.test"])


@pytest.mark.parametrize(
    "url",
    [
        "https://charts.test:443/other",
        "https://ada:x@forge.test/other/repo",
        "ssh://git@forge.test/other/repo.git",
        "http://plain.test:5000/v2/",
        *(f"oci://{name}.test/x" for name in ("input", "template", "sync", "dependency")),
        "https://allowed.test",
        "http://old.test",
        "https://old.test",
    ],
)
def test_hosts_that_the_base_names_or_allows(url):
    assert TRUSTED.require(RemoteUrl.parse(url)) is None


@pytest.mark.parametrize(
    "url",
    [
        "https://value.test",
        "https://charts.test.other.test",
        "https://sub.charts.test",
        "https://charts.test:8443",
        "http://charts.test",
        "http://charts.test:443",
        "http://allowed.test",
        "https://charts.test@other.test",
        "https://other.test\\@charts.test",
        "https://other.test#@charts.test",
        "ssh://-oProxyCommand=x@forge.test/a",
        "ssh://other.test%2f@forge.test/a",
        "ssh://forge.test/a@[other.test]/b",
        "ext::charts.test",
        "https://charts.test/${PATH}",
    ],
)
def test_all_other_hosts_are_refused(url):
    with pytest.raises(FetchError):
        TRUSTED.require(RemoteUrl.parse(url))


@pytest.mark.parametrize(("scheme", "is_public"), [("http", True), ("https", False)])
def test_a_trusted_host_leads_on_only_to_public_https(monkeypatch, scheme, is_public):
    monkeypatch.setattr(hosts, "_is_public", lambda name: is_public or name == "cdn.test")
    TRUSTED.require_onward(RemoteUrl.parse("https://cdn.test/blob"))
    with pytest.raises(FetchError, match="no public HTTPS host"):
        TRUSTED.require_onward(RemoteUrl.parse(f"{scheme}://other.test/blob"))


def test_loopback_is_not_public():
    with pytest.raises(FetchError):
        TRUSTED.require_onward(RemoteUrl.parse("https://127.0.0.1/"))


def test_an_address_is_shown_without_credentials_or_query():
    assert str(RemoteUrl.parse("https://ada:x@charts.test/a/?token=y")) == "https://charts.test/a"
