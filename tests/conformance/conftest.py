import contextlib
import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from tests.conformance.cluster import STAND_INS, Cluster, Driver, stand_in
from tests.support.commands import program
from tests.support.control_plane import control_plane
from tests.support.trees import namespace

CONTROLLER_FLAGS = [
    # With no workload controllers, no Pod exists to hold a claim or to slow a deletion.
    "--controllers=namespace,serviceaccount,persistentvolume-binder,pvc-protection,pv-protection",
    "--concurrent-namespace-syncs=20",
    "--kube-api-qps=2000",
    "--kube-api-burst=2000",
    "--pvclaimbinder-sync-period=1h",
]


def pytest_addoption(parser):
    parser.addoption(
        "--seeds",
        default="0:50",
        metavar="FROM:TO",
        help="the random transitions to play (default 0:50)",
    )


@pytest.fixture(scope="session")
def driver_program(tmp_path_factory):
    binary = tmp_path_factory.mktemp("driver") / "driver.exe"
    source = Path(__file__).with_name("driver")
    subprocess.run(
        [program("go"), "build", "-buildvcs=false", "-o", binary], cwd=source, check=True
    )
    return binary


@pytest.fixture(scope="session")
def start_cluster(driver_program, tmp_path_factory):
    @contextlib.contextmanager
    def start():
        with (
            mock.patch.dict(os.environ, GOGC="400"),  # a quarter less work for the API server
            control_plane(tmp_path_factory.mktemp("plane"), CONTROLLER_FLAGS) as plane,
            contextlib.closing(Driver(driver_program, plane.kubeconfig)) as driver,
        ):
            owner = {"name": "bootstrap", "namespace": "flux-system"}
            objects = [namespace("flux-system"), *(stand_in(*kind) for kind in STAND_INS)]
            assert driver.ask("apply", owner, objects)["error"] == ""
            yield Cluster(plane, driver)

    return start


@pytest.fixture(scope="session")
def cluster(start_cluster):
    with start_cluster() as running:
        yield running
