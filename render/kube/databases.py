"""The well-known database servers, by their images."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from render.kube.objects import Body, dig, group_kind, list_at, pod_spec
from render.kube.stateful_sets import claim_templates


class _Server(NamedTuple):
    images: str
    """The ends of their names, from any registry."""
    major_numbers: int = 1
    """How many numbers of a version say which files it opens; 0 if upgrades need no care."""
    needs_dump: bool = True
    """Whether a copy of its files, made while it runs, may not restore."""


_SERVERS = {
    "PostgreSQL": _Server(
        """postgres postgresql postgresql-repmgr postgis timescaledb timescaledb-ha pgvector
        pgvecto-rs pgvecto.rs vchord-postgres cloudnative-pgvecto.rs cloudnative-vectorchord"""
    ),
    "pgautoupgrade": _Server("pgautoupgrade", major_numbers=0),
    "MySQL": _Server("mysql mysql-server percona percona-server", major_numbers=2),
    "MariaDB": _Server("mariadb mariadb-galera"),
    "MongoDB": _Server(
        "mongo mongodb mongodb-community-server percona-server-mongodb", major_numbers=2
    ),
    "Cassandra": _Server("cassandra"),
    "ClickHouse": _Server("clickhouse clickhouse-server", major_numbers=0),
    "CockroachDB": _Server("cockroach", major_numbers=2),
    "Elasticsearch": _Server("elasticsearch"),
    "etcd": _Server("etcd", major_numbers=0),
    "InfluxDB": _Server("influxdb"),
    "Neo4j": _Server("neo4j"),
    "OpenSearch": _Server("opensearch"),
    "RabbitMQ": _Server("rabbitmq", needs_dump=False),
    "SQL Server": _Server("mssql/server"),
}
_BY_IMAGE = {image: name for name, server in _SERVERS.items() for image in server.images.split()}
_ON_POSTGRES_IMAGE = ("postgres", "postgis", "pgvector", "timescaledb")
_FIRST_WITH_OWN_FOLDER = 18


def database_to_dump(image: str) -> str | None:
    """Name the database that an image runs, if a copy of its files is no backup."""
    name, _ = _server_and_tag(image)
    return name if name and _SERVERS[name].needs_dump else None


def default_data_folder(image: str) -> tuple[str, str] | None:
    """Give the variable that names an image's data folder, and its default.

    Only PostgreSQL's own image, and those built on it, are commonly given another.
    """
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    version = re.search(r"pg(\d{1,3})", tag) or re.match(r"(\d{1,3})(?![^-.])", tag)
    if name not in _ON_POSTGRES_IMAGE or not version:
        return None
    folder = "data" if int(version[1]) < _FIRST_WITH_OWN_FOLDER else f"{version[1]}/docker"
    return "PGDATA", f"/var/lib/postgresql/{folder}"


def major_upgrades(old: Body, new: Body) -> Iterator[tuple[str, str, str]]:
    """List each server over a claim that takes another major version, with both versions."""
    before = _major_versions(old)
    for name, now in _major_versions(new).items():
        was = before.get(name, now)
        if any(one != other for one, other in zip(was, now, strict=False)):  # `8` may be `8.4`
            yield name, ".".join(was), ".".join(now)


def _major_versions(body: Body) -> dict[str, list[str]]:
    found = {}
    for name, tag in map(_server_and_tag, _images_over_claims(body)):
        # An extension's image leads with its own version, and gives PostgreSQL's as `pg16`.
        version = re.search(r"pg(\d+)", tag) or re.match(r"v?(\d+(?:\.\d+)?)(?![^-.])", tag)
        if name and version:
            is_old_scheme = name == "PostgreSQL" and version[1].startswith("9.")
            found[name] = version[1].split(".")[: _SERVERS[name].major_numbers + is_old_scheme]
    return found


def _server_and_tag(image: str) -> tuple[str | None, str]:
    *folders, last = image.partition("@")[0].split("/")
    name, _, tag = last.partition(":")
    return _BY_IMAGE.get(name) or _BY_IMAGE.get("/".join([*folders[-1:], name])), tag


def _images_over_claims(body: Body) -> Iterator[str]:
    if group_kind(body) == ("postgresql.cnpg.io", "Cluster"):
        major = dig(body, "spec", "imageCatalogRef", "major")
        yield str(dig(body, "spec", "imageName") or f"postgresql:{major}")
    if group_kind(body)[0] != "apps":  # a Job with such an image is a client
        return
    pod = pod_spec(body)
    claims = [dig(x, "name") for x in list_at(pod, "volumes") if dig(x, "persistentVolumeClaim")]
    claims += claim_templates(body)
    for container in list_at(pod, "containers"):
        if any(dig(mount, "name") in claims for mount in list_at(container, "volumeMounts")):
            yield str(container.get("image"))
