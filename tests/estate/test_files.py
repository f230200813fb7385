"""An estate's files. Paths are posix, relative to the estate, and stay in it."""

import pytest

from tests.support.estates import Estate


def test_a_windows_checkout_of_everything_is_not_stale(estate):
    estate.copy("full").ok("promote", "--all", "--to", "staging")
    estate.write({name: data.replace(b"\n", b"\r\n") for name, data in estate.files().items()})
    assert "0 files written" in estate.ok("build").err


@pytest.mark.parametrize(
    "link", ["projects/app/file.txt", "projects/more", "platform.yaml", "pins"]
)
def test_a_link_out_of_the_estate_is_refused(estate, tmp_path, link):
    outside = Estate(tmp_path / "outside").write({"file.txt": "private"}).root
    estate.project("app", "configs: {c: {files: [file.txt]}}")
    (estate.root / link).symlink_to(outside / "file.txt" if "." in link else outside)
    result = estate.run("build")
    assert result.status == 2
    assert f"{link}: a symbolic link leads out of the estate" in result.err


def test_a_link_within_the_estate_is_followed_on_disk_and_in_git(estate):
    estate.project("app", "configs: {c: {files: [shared/file.txt]}}").write(
        {"common/file.txt": "a"}
    )
    (estate.root / "projects/app/shared").symlink_to("../../common")
    assert {"file.txt": "a"} in [body.get("data") for body in estate.objects().values()]
    estate.commit()
    estate.ok("diff", "HEAD", "HEAD")


def test_a_circle_of_links_ends(estate):
    (estate.project("app").root / "projects/app/again").symlink_to("..")
    assert "reached twice" in estate.run("build").err


def test_a_path_written_on_windows(estate):
    estate.project("app", r"configs: {c: {files: [.\etc\a.txt]}}")
    estate.write({"projects/app/etc/a.txt": "a"})
    assert {"a.txt": "a"} in [body.get("data") for body in estate.objects().values()]


def test_size_limits(estate):
    estate.project("app", "configs: {c: {files: [big]}}").write({"projects/app/big": b"x" * 2**21})
    assert "a ConfigMap holds 1 MiB" in estate.errors()
    assert "larger than 4 MiB" in estate.write({"projects/app/big": b"x" * 2**23}).errors()
