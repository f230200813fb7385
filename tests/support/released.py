"""The examples of earlier releases, as they rendered them."""

import tarfile

from tests.support.commands import ROOT, write_files

DATA = ROOT / "tests/data"
EXAMPLES = {
    "0.1": ("fields", "forms", "full", "immich", "paperless", "starter"),
    "0.2": ("apps", "fields", "full", "immich", "paperless", "places", "starter", "workloads"),
}
FORMS = ("forms", "forms-artifact", "forms-bucket")
"""Estates of release 0.2 with all that its examples lack."""


def unpack(example, folder, release="0.1"):
    part = "forms" if example in (*FORMS, "schemas") else "examples"
    with tarfile.open(DATA / f"released-{release}-{part}.tar.gz") as archive:
        files = {
            member.name.removeprefix(f"{example}/"): archive.extractfile(member).read()
            for member in archive
            if member.isfile() and member.name.startswith(f"{example}/")
        }
    return write_files(folder, files)
