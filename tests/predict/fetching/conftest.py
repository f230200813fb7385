import json
from itertools import count

import pytest

from tests.support.commands import render, write_files
from tests.support.loading import contents
from tests.support.servers import GitServer, HelmRepository, Site, running_registry, serving


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty cache, no proxy, and none of the developer's logins."""
    for name in ("DOCKER_CONFIG", "NETRC", "XDG_CONFIG_HOME", "ORAS_USER"):
        monkeypatch.delenv(name, raising=False)
    folder = tmp_path / "home"
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("HELM_REPOSITORY_CONFIG", str(folder / "repositories.yaml"))
    monkeypatch.setenv("HELM_REGISTRY_CONFIG", str(folder / "registry.json"))
    return folder


@pytest.fixture(autouse=True, scope="module")
def _no_proxy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        yield


@pytest.fixture(scope="module")
def registry(tmp_path_factory, _no_proxy):
    with running_registry(tmp_path_factory.mktemp("registry")) as running:
        yield running


@pytest.fixture
def repository():
    with serving(HelmRepository()) as site:
        yield site


@pytest.fixture
def other():
    """A host that no tree names."""
    with serving(Site()) as site:
        yield site


@pytest.fixture
def upstream(tmp_path):
    with serving(GitServer(tmp_path / "upstream")) as site:
        yield site


@pytest.fixture
def sides(tmp_path):
    """Writes each tree to a new folder."""
    numbers = count()
    return lambda *trees: [
        write_files(tmp_path / f"side-{next(numbers)}", contents(tree)) for tree in trees
    ]


@pytest.fixture
def diff(sides, tmp_path):
    def run(base, head, *flags):
        result = render("diff", *sides(base, head), "--format=json", *flags, cwd=tmp_path)
        assert result.status in (0, 1), result.err
        return Outcome(result.json)

    return run


class Outcome:
    def __init__(self, report):
        self.report = report
        self.complete = report["complete"]
        self.said = json.dumps(report["findings"])
        self.lost = [one["id"] for one in report["changes"] if one["action"] == "deleted"]
        self.resolved = [(one["wanted"], one["revision"]) for one in report.get("resolved", ())]
