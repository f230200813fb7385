"""The reports that the docs show are what the commands print."""

from tests.predict.report.builders import KEEP, claim, config, fleet, namespace
from tests.support.commands import ROOT, render, write_files


def shown_on(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return text.partition("```text\n")[2].partition("```")[0]


def test_the_diff_on_the_page_is_real(tmp_path):
    write_files(tmp_path / "before", fleet(namespace(), claim(), config(level="info")))
    write_files(tmp_path / "after", fleet(namespace(), config(level="debug")))
    assert shown_on("pull-requests.md") == render("diff", "before", "after", cwd=tmp_path).out


def test_the_audit_on_the_page_is_real(tmp_path):
    cache = claim("cache", {"gitops-render/durability": "reconstructible"})
    write_files(tmp_path / "fleet", fleet(namespace(None), claim(annotations=KEEP), cache))
    assert shown_on("audit.md") == render("audit", "fleet", cwd=tmp_path).out
