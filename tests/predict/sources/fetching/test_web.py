"""Single requests: what counts as transient, TLS, and proxies. No name is really looked up."""

import socket
import subprocess
import time
from email.utils import formatdate

import pytest

from render import limits
from render.predict.sources.fetching.connections import Certificates
from render.predict.sources.fetching.errors import FetchError, TransientError
from render.predict.sources.fetching.hosts import TrustedHosts
from render.predict.sources.fetching.web import Request, Web
from tests.support.loading import side
from tests.support.servers import Site, self_signed, serving


def send(url, **fields):
    hosts = TrustedHosts(side({}), [url.split("/")[2].rpartition("@")[2]])
    return Web(hosts).send(Request(url, "it", **fields))


def fault_of(url, **fields):
    with pytest.raises(FetchError) as raised:
        send(url, **fields)
    return isinstance(raised.value, TransientError), str(raised.value)


@pytest.fixture
def dns(monkeypatch):
    """Resolves loopback alone, and gives this error for every name."""
    real, answer = socket.getaddrinfo, {"error": socket.EAI_NONAME}

    def look_up(name, *rest, **options):
        if name != "127.0.0.1":
            raise socket.gaierror(answer["error"], "no address")
        return real(name, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return answer


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (408, {}, 0),
        (429, {"Retry-After": "3600"}, 3600),
        (429, {"Retry-After": "soon"}, 0),
        (403, {"X-RateLimit-Remaining": "0"}, 0),
        (503, {"Retry-After": formatdate(time.time() + 10**6, usegmt=True)}, 10**6),
    ],
    ids=["408", "seconds", "unreadable", "GitHub's 403", "date"],
)
def test_a_transient_answer_comes_with_the_pause_that_it_asks_for(other, status, headers, seconds):
    other.pages["/"] = status, headers, b""
    with pytest.raises(TransientError, match=f"HTTP {status}") as raised:
        send(other.url)
    assert raised.value.wait_seconds == pytest.approx(seconds, rel=0.01)


def test_a_redirect_to_another_protocol_lasts(other):
    other.pages["/"] = 302, {"Location": f"ssh://{other.host}/a"}, b""
    assert fault_of(other.url) == (
        False,
        f"it is at ssh://{other.host}/a, which is no HTTP address",
    )


def test_silence_is_transient_and_its_message_has_no_login(monkeypatch):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        host = f"127.0.0.1:{mute.getsockname()[1]}"
        assert fault_of(f"http://ada:sesame@{host}") == (True, f"{host} does not answer")


def test_a_name_that_dns_does_not_know_lasts_and_an_outage_of_dns_does_not(dns):
    assert fault_of("https://charts.test") == (False, "DNS does not know charts.test")
    dns["error"] = socket.EAI_AGAIN
    assert fault_of("https://charts.test")[0]


@pytest.mark.parametrize(("status", "is_transient"), [(403, False), (407, False), (502, True)])
def test_a_proxy_is_asked_for_a_cdn_that_only_it_can_resolve(
    upstream, other, dns, monkeypatch, status, is_transient
):
    monkeypatch.setenv("https_proxy", other.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    upstream.pages["/"] = 302, {"Location": "https://cdn.test/blob"}, b""
    other.pages["cdn.test:443"] = status, {}, b""
    assert fault_of(upstream.url) == (is_transient, f"the proxy gives HTTP {status} for cdn.test")


@pytest.fixture
def secure(tmp_path):
    certificate = self_signed(tmp_path / "roots/own.pem")
    with serving(Site(), certificate) as site:
        site.pages["/"], site.certificate = b"content", certificate
        yield site


def test_an_unknown_ca_lasts(secure):
    is_transient, cause = fault_of(secure.url)
    assert (is_transient, "name its CA in SSL_CERT_FILE" in cause) == (False, True)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_named_ca_is_added_to_the_systems(secure, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(secure.certificate))
    assert send(secure.url).body == b"content"
    subprocess.run(["openssl", "rehash", secure.certificate.parent], check=True)
    monkeypatch.setenv("SSL_CERT_DIR", str(secure.certificate.parent))
    monkeypatch.setenv(variable, str(self_signed(tmp_path / "another.pem")))
    assert send(secure.url).body == b"content"


def test_the_files_of_helm_repo_add_are_used(secure):
    file = str(secure.certificate)
    assert send(secure.url, certificates=Certificates(file, (file, file))).body == b"content"
    fault = fault_of(secure.url, certificates=Certificates("gone.pem"))
    assert fault == (False, "gone.pem cannot be read: No such file or directory")


def test_a_trusted_certificate_must_name_the_host(tmp_path):
    certificate = self_signed(tmp_path / "own.pem", "DNS:other.test")
    with serving(Site(), certificate) as site:
        assert "mismatch" in fault_of(site.url, certificates=Certificates(str(certificate)))[1]
