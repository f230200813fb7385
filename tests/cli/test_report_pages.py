"""The reports that the docs show are what the commands print."""

from tests.predict.report.builders import KEEP, claim, config, fleet, namespace
from tests.support.commands import render, write_files
from tests.support.pages import text_of


def shown_on(page):
    return text_of(f"docs/{page}").partition("```text\n")[2].partition("```")[0]


def test_the_diff_on_the_page_is_real(tmp_path):
    write_files(tmp_path / "before", fleet(namespace(), claim(), config(level="info")))
    write_files(tmp_path / "after", fleet(namespace(), config(level="debug")))
    assert shown_on("pull-requests.md") == render("diff", "before", "after", cwd=tmp_path).out


def test_the_audit_on_the_page_is_real(tmp_path):
    cache = claim("cache", {"gitops-render/durability": "reconstructible"})
    write_files(tmp_path / "fleet", fleet(namespace(None), claim(annotations=KEEP), cache))
    assert (
        shown_on("pull-requests.md#Auditing a repository")
        == render("audit", "fleet", cwd=tmp_path).out
    )
