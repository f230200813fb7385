"""The examples of the first release, as it rendered them."""

import tarfile

from tests.support.commands import ROOT, write_files

DATA = ROOT / "tests/data"
NAMES = ("fields", "forms", "full", "immich", "paperless", "starter")


def unpack(example, folder):
    name = "released-forms.tar.gz" if example == "forms" else "released-examples.tar.gz"
    with tarfile.open(DATA / name) as archive:
        files = {
            member.name.removeprefix(f"{example}/"): archive.extractfile(member).read()
            for member in archive
            if member.isfile() and member.name.startswith(f"{example}/")
        }
    return write_files(folder, files)
