"""The trust rule by itself. Nothing here opens a connection."""

import socket

import pytest

from render.predict.sources.fetching.errors import FetchError, TransientError
from render.predict.sources.fetching.hosts import RemoteUrl, TrustedHosts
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


@pytest.fixture
def onward(monkeypatch):
    """Asks the rule, with a DNS that knows two names, and is down for the rest."""
    addresses = {"cdn.test": "8.0.0.1", "intranet.test": "10.0.0.1", "10.0.0.1": "10.0.0.1"}

    def look_up(name, _):
        if name not in addresses:
            raise socket.gaierror(socket.EAI_AGAIN, "no answer")
        return [(0, 0, 0, "", (addresses[name], 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    hosts = TrustedHosts(side(BASE), [])
    return lambda url, is_proxied: hosts.require_onward(RemoteUrl.parse(url), is_proxied=is_proxied)


@pytest.mark.parametrize("is_proxied", [False, True])
@pytest.mark.parametrize("url", ["http://cdn.test", "https://intranet.test", "https://10.0.0.1"])
def test_a_trusted_host_leads_on_only_to_public_https(onward, url, is_proxied):
    onward("https://cdn.test/blob", is_proxied)
    with pytest.raises(FetchError, match="no public HTTPS host"):
        onward(url, is_proxied)


@pytest.mark.parametrize("name", ["vault", "db.svc", "api.corp.internal", "localhost.", "10.1"])
def test_behind_a_proxy_with_no_dns_the_name_decides(onward, name):
    onward("https://blobs.test/a", is_proxied=True)
    with pytest.raises(FetchError, match="no public HTTPS host"):
        onward(f"https://{name}/a", is_proxied=True)


def test_with_no_proxy_an_outage_of_dns_is_transient(onward):
    with pytest.raises(TransientError):
        onward("https://blobs.test/a", is_proxied=False)


def test_an_address_is_shown_without_credentials_or_query():
    assert str(RemoteUrl.parse("https://ada:x@charts.test/a/?token=y")) == "https://charts.test/a"
