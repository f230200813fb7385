"""Where the well-known database images keep their files."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from render.kube.objects import Body, dig, list_at, pod_spec
from render.kube.stateful_sets import claim_templates


class _Layout(NamedTuple):
    folder: str
    image_volume: str | None = None
    """What the image declares as a VOLUME. The runtime mounts it over any claim above it."""
    variable: str | None = None
    """The variable that moves the folder."""


def _on_volume(folder: str, variable: str | None = None) -> _Layout:
    return _Layout(folder, folder, variable)


_POSTGRES_TO_17 = _on_volume("/var/lib/postgresql/data", "PGDATA")
_POSTGRES_IMAGES = ("postgres", "postgis", "pgvector", "pgvecto-rs", "timescaledb")
_OFFICIAL = {
    "cassandra": _on_volume("/var/lib/cassandra"),
    "clickhouse": _on_volume("/var/lib/clickhouse"),
    "clickhouse-server": _on_volume("/var/lib/clickhouse"),
    "couchdb": _on_volume("/opt/couchdb/data"),
    "elasticsearch": _Layout("/usr/share/elasticsearch/data", variable="path.data"),
    "mariadb": _on_volume("/var/lib/mysql"),
    "mongo": _on_volume("/data/db"),
    "mysql": _on_volume("/var/lib/mysql"),
    "neo4j": _on_volume("/data", "NEO4J_server_directories_data"),
    "opensearch": _Layout("/usr/share/opensearch/data", variable="path.data"),
    "percona-server": _on_volume("/var/lib/mysql"),
    "rabbitmq": _Layout("/var/lib/rabbitmq/mnesia", "/var/lib/rabbitmq", "RABBITMQ_MNESIA_BASE"),
    "redis": _Layout("/data"),
    "timescaledb-ha": _Layout("/home/postgres/pgdata/data", variable="PGDATA"),
    "valkey": _Layout("/data"),
}
_BITNAMI = {
    "mariadb": _Layout("/bitnami/mariadb/data", variable="MARIADB_DATA_DIR"),
    "mongodb": _Layout("/bitnami/mongodb/data", variable="MONGODB_DATA_DIR"),
    "mysql": _Layout("/bitnami/mysql/data", variable="MYSQL_DATA_DIR"),
    "postgresql": _Layout("/bitnami/postgresql/data", "/bitnami/postgresql", "POSTGRESQL_DATA_DIR"),
    "redis": _Layout("/bitnami/redis/data", variable="REDIS_DATA_DIR"),
}
_MOVES_FOLDER = re.compile(
    r"^-D|^--(datadir|dbpath|dir|config|defaults-file)\b|data_directory|\.conf$"
)
_SERVERS = ("postgres", "mysqld", "mariadbd", "mongod", "redis-server", "valkey-server")


class MissedClaim(NamedTuple):
    image: str
    folder: str
    """Where the database writes."""
    mount_path: str
    """Where a claim would hold that folder."""
    variable: str | None


def missed_claims(workload: Body) -> Iterator[MissedClaim]:
    """Find each database server that mounts a claim, and writes its files somewhere else."""
    pod = pod_spec(workload)
    for container in list_at(pod, "containers"):
        image = str(dig(container, "image"))
        layout = _layout_of(image)
        folder = _folder_in(container, layout) if layout else None
        if not layout or not folder:
            continue
        mounts = _mounts(container, _volume_sources(workload))
        if "persistentVolumeClaim" not in mounts.values():
            continue
        if layout.image_volume:
            mounts.setdefault(layout.image_volume, None)
        above = [path for path in mounts if f"{folder}/".startswith(f"{path}/")]
        if not above or mounts[max(above, key=len)] is None:
            mount_path = layout.image_volume if layout.image_volume in above else folder
            yield MissedClaim(image, folder, mount_path or folder, layout.variable)


def _layout_of(image: str) -> _Layout | None:
    *folders, last = image.partition("@")[0].split("/")
    name, _, tag = last.partition(":")
    vendor = folders[-1] if folders else ""
    if vendor.startswith("bitnami"):
        return _BITNAMI.get(name)
    if vendor == "linuxserver":
        return None
    if name not in _POSTGRES_IMAGES:
        return _OFFICIAL.get(name)
    # An extension's image leads with its own version, and gives PostgreSQL's as `pg16`.
    version = re.search(r"pg(\d\d)\b", tag) or re.match(r"(9|\d\d)(?!\d)", tag)
    if version and int(version[1]) <= 17:
        return _POSTGRES_TO_17
    if version or (name == "postgres" and tag in ("", "latest", "alpine")):
        major = version[1] if version else "VERSION"
        return _Layout(f"/var/lib/postgresql/{major}/docker", "/var/lib/postgresql", "PGDATA")
    return None


def _folder_in(container: Body, layout: _Layout) -> str | None:
    """Find the folder that a container uses; None if its settings leave that open."""
    command = [str(word) for word in list_at(container, "command")]
    words = command + [str(word) for word in list_at(container, "args")]
    is_other_program = command and posixpath.basename(command[0]) not in _SERVERS
    if is_other_program or any(_MOVES_FOLDER.search(word) for word in words):
        return None
    for variable in list_at(container, "env"):
        if layout.variable and dig(variable, "name") == layout.variable:
            value = dig(variable, "value")
            is_plain = isinstance(value, str) and value.startswith("/") and "$" not in value
            return posixpath.normpath(value) if is_plain else None
    return layout.folder


def _volume_sources(workload: Body) -> dict[str, str]:
    """Name the source of each volume whose files outlast the Pod."""
    sources = dict.fromkeys(claim_templates(workload), "persistentVolumeClaim")
    for volume in list_at(pod_spec(workload), "volumes"):
        for source in ("persistentVolumeClaim", "nfs", "hostPath", "csi", "iscsi"):
            if dig(volume, source):
                sources[str(dig(volume, "name"))] = source
    return sources


def _mounts(container: Body, sources: dict[str, str]) -> dict[str, str | None]:
    """Give each writable mount's source by its path; None where the files go with the Pod."""
    return {
        posixpath.normpath(str(dig(mount, "mountPath"))): sources.get(str(dig(mount, "name")))
        for mount in list_at(container, "volumeMounts")
        if not dig(mount, "readOnly")
    }
