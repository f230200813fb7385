"""A database whose files miss its claim."""

import pytest

SPEC = """
    claims: {data: {size: 5Gi, durability: reconstructible}}
    workloads: {db: {image: "%s", mounts: {%s: {claim: data}}, %s}}
    """


@pytest.mark.parametrize(
    ("image", "path", "more", "right_path"),
    [
        ("postgres:17", "/var/lib/postgresql", "", "/var/lib/postgresql/data"),
        ("docker.io/library/postgres:16.4-alpine", "/data", "", "/var/lib/postgresql/data"),
        ("pgvector/pgvector:0.8.0-pg17", "/var/lib/postgresql", "", "/var/lib/postgresql/data"),
        ("postgres:18", "/var/lib/postgresql/data", "", "/var/lib/postgresql"),
        ("postgres:17", "/var/lib/postgresql/data", "env: {PGDATA: /pg}", "/pg"),
        ("bitnami/postgresql:16", "/var/lib/postgresql/data", "", "/bitnami/postgresql"),
        ("mongo:8", "/data", "kind: StatefulSet", "/data/db"),
        ("mariadb:11", "/var/lib/mariadb", "", "/var/lib/mysql"),
    ],
)
def test_it_is_pointed_out(estate, image, path, more, right_path):
    said = estate.project("app", SPEC % (image, path, more)).ok("build").err
    assert "which is on none of its claims" in said
    assert f"mount the claim at {right_path}," in said.replace("\n", ",")


@pytest.mark.parametrize(
    ("image", "path", "more"),
    [
        ("postgres:17", "/var/lib/postgresql/data/", ""),
        ("postgres:17", "/var/lib/postgresql", "env: {PGDATA: /var/lib/postgresql/pgdata}"),
        ("postgres:17", "/pg", "env: {PGDATA: {field: metadata.name}}"),
        ("postgres:18", "/var/lib/postgresql", ""),
        ("postgres:17", "/dumps", "schedule: '@daily'"),
        ("postgres:17", "/dumps", "command: [pg_receivewal]"),
        ("mysql:8.4", "/db", "args: [--datadir=/db]"),
        ("example.com/shop:1", "/srv", ""),
    ],
)
def test_files_on_the_claim_and_clients_are_not(estate, image, path, more):
    assert "warning" not in estate.project("app", SPEC % (image, path, more)).ok("build").err
