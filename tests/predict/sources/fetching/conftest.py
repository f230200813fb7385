import json
from itertools import count

import pytest

from render import limits
from tests.support.charts import archive
from tests.support.commands import program, render, write_files
from tests.support.fetching import deploy, from_registry, packaged, with_release
from tests.support.loading import contents
from tests.support.servers import FLUX_LAYER, Site, Upstream, serving


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty cache, no proxy, none of the developer's logins, and no pause before a retry."""
    for name in ("DOCKER_CONFIG", "NETRC", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    folder = tmp_path / "home"
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("HELM_REPOSITORY_CONFIG", str(folder / "repositories.yaml"))
    monkeypatch.setenv("HELM_REGISTRY_CONFIG", str(folder / "registry.json"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(limits, "FIRST_PAUSE_SECONDS", 0)
    return folder


@pytest.fixture
def upstream(tmp_path):
    with serving(Upstream(tmp_path / "upstream")) as site:
        yield site


@pytest.fixture
def other():
    """A host that no tree names."""
    with serving(Site()) as site:
        yield site


@pytest.fixture
def chart_upgrade(upstream):
    """Two trees, between which a chart of an index drops its claim."""
    program("helm")
    upstream.publish("wiki", "1.0.0", packaged("1.0.0"))
    upstream.publish("wiki", "2.0.0", packaged("2.0.0", with_claim=False))
    return [with_release(upstream.url, version) for version in ("1.0.0", "2.0.0")]


@pytest.fixture
def artifact_upgrade(upstream):
    """Two trees, between which an OCI artifact drops its claim."""
    upstream.push("app", "1.0.0", (FLUX_LAYER, archive(deploy(), ".")))
    upstream.push("app", "2.0.0", (FLUX_LAYER, archive(deploy(with_claim=False), ".")))
    return [from_registry(upstream, "app", tag=tag) for tag in ("1.0.0", "2.0.0")]


@pytest.fixture
def sides(tmp_path):
    """Writes each tree to a new folder."""
    numbers = count()
    return lambda *trees: [
        write_files(tmp_path / f"side-{next(numbers)}", contents(tree)) for tree in trees
    ]


@pytest.fixture
def diff(sides, tmp_path):
    """Runs a diff that must give a verdict."""

    def run(base, head, *flags):
        result = render("diff", *sides(base, head), "--format=json", *flags, cwd=tmp_path)
        assert result.status in (0, 1), result.err
        return Outcome(result)

    return run


@pytest.fixture
def no_verdict(sides, tmp_path):
    """Runs a diff whose download must fail, and gives the message."""

    def run(base, head):
        result = render("diff", *sides(base, head), "--fetch", cwd=tmp_path)
        assert (result.status, "download-failed" in result.err) == (2, True), result.out
        return " ".join(result.err.split())

    return run


class Outcome:
    def __init__(self, result):
        self.report = report = result.json
        self.status, self.err = result.status, result.err
        self.complete = report["complete"]
        self.said = json.dumps(report["findings"])
        self.codes = {(one["severity"], one["code"]) for one in report["findings"]}
        self.lost = [one["id"] for one in report["changes"] if one["action"] == "deleted"]
        self.resolved = [(one["wanted"], one["revision"]) for one in report.get("resolved", ())]
