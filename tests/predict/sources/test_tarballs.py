import gzip
import tarfile

import pytest

from render.predict.sources.tarballs import DamagedArchiveError, read_tarball


def tarball(size, kind=tarfile.REGTYPE):
    """Two members, of which the second claims the size."""
    first, second = tarfile.TarInfo("a"), tarfile.TarInfo("b")
    second.size, second.type = size, kind
    headers = b"".join(member.tobuf(tarfile.GNU_FORMAT) for member in (first, second))
    return gzip.compress(headers + b"text".ljust(1536, b"\0"))


def test_members_come_with_their_content():
    members = read_tarball(tarball(4), 2560).members
    assert [(member.name, content) for member, content in members] == [("a", b""), ("b", b"text")]


def test_nothing_is_read_past_the_limit():
    assert read_tarball(tarball(4), 2559) == (2560, [])


@pytest.mark.parametrize(
    "archive",
    [tarball(-512), tarball(2**80), tarball(9000), tarball(4, tarfile.GNUTYPE_SPARSE)],
    ids=["negative", "huge", "cut short", "sparse"],
)
def test_a_size_that_cannot_be_read_is_damage(archive):
    with pytest.raises(DamagedArchiveError):
        read_tarball(archive, 10_000)
