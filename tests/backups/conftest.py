import tempfile
from pathlib import Path

import pytest
import yaml

from tests.support.jobs import Node


@pytest.fixture
def node():
    # Not under tmp_path, which other users cannot enter.
    with tempfile.TemporaryDirectory() as root:
        yield Node(Path(root))


@pytest.fixture
def app(estate):
    estate.platform("""
        durability:
          recoverable: {keep: 2}
          irreplaceable: {repository: "s3:https://s3.example.com/b"}
        backup: {secret: credentials}""")
    return estate.project(
        "app",
        """
        secrets: {credentials: {filled: true}}
        claims:
          files: {size: 8Mi, durability: recoverable}
          precious: {size: 8Mi, durability: irreplaceable}
          db:
            size: 8Mi
            durability: recoverable
            dump: {workload: db, command: [sh, -c, 'printf %s "$1"; cat "$DB/rows"', sh, "$HOME;'"]}
        workloads:
          db: {image: i, env: {DB: /db}, mounts: {/db: {claim: db}}}
        """,
    )


@pytest.fixture
def restore(estate):
    return lambda *arguments: yaml.safe_load(estate.ok("restore", *arguments).out)
