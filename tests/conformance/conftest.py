import contextlib

import pytest

from tests.conformance.lab.cluster import running_cluster
from tests.conformance.races.driver import driven_cluster
from tests.conformance.runs import Runner, stopping_on_sigterm


def pytest_addoption(parser):
    parser.addoption(
        "--race-seeds",
        default="0:20",
        metavar="FROM:TO",
        help="the random changes to play in every order (default 0:20)",
    )


@pytest.fixture(scope="session", autouse=True)
def _no_server_outlives_the_run():
    with stopping_on_sigterm():
        yield


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A cluster with Flux's running controllers. Each use leaves it empty."""
    with running_cluster(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    with contextlib.closing(Runner(tmp_path_factory.mktemp("plays"))) as running:
        yield running


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A cluster with no Flux, where the test reconciles through the driver."""
    with driven_cluster(tmp_path_factory.mktemp("driven")) as running:
        yield running
