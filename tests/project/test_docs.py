"""The docs are fresh, complete, and true when followed."""

import re

import pytest

from render.cli.app import COMMANDS
from render.diagnostics import Code
from render.manifests.rules import RULES
from render.predict.verdict import FindingCode
from scripts import command_reference, demo, field_reference
from tests.support.commands import ROOT, render
from tests.support.pages import follow, text_of

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *(p for d in ("docs", "adr", "spec") for p in (ROOT / d).rglob("*.md")),
]


def read(*pages):
    return "".join((ROOT / page).read_text(encoding="utf-8") for page in pages)


def test_the_field_reference_is_fresh():
    assert read(field_reference.PAGE) == field_reference.page()


def test_every_error_and_finding_code_is_explained():
    errors = text_of("docs/commands.md#Errors")
    assert set(re.findall(r"(?m)^\| `([\w-]+)` \|", errors)) == set(Code)
    explained = read("docs/findings.md")
    assert [code for code in FindingCode if f"`{code}`" not in explained] == []


def test_the_command_reference_is_fresh():
    assert read(command_reference.PAGE) == command_reference.page()


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command):
    section = read("docs/commands.md").split(f"## `render {command}`")[1].split("\n## ")[0]
    options = set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", render(command, "--help").out))
    assert set(re.findall(r"(?m)^\| `(?:-\w, )?(--[\w-]+)", section)) == options - {"--help"}


@pytest.mark.parametrize("page", ["getting-started", "specs", "releasing"])
def test_a_page_can_be_followed(page, tmp_path):
    *_, (estate, _) = follow(f"docs/{page}.md", tmp_path)
    estate.ok("build", "--check")


def test_the_readme_shows_a_spec_that_renders_and_its_real_report(estate):
    spec, report = re.search(
        r"```yaml\n(.*?)```.*?```text\n(.*?)```", read("README.md"), re.S
    ).groups()
    estate.write({"projects/notes.yaml": spec}).ok("build")
    estate.commit()
    marked = [
        o for o in estate.ok("build", "--stdout").out.split("---\n") if "prune: disabled" in o
    ]
    assert [re.search(r"kind: (\w+)\n.*\n  name: (\S+)", o).groups() for o in marked] == [
        ("Namespace", "notes"),
        ("PersistentVolumeClaim", "uploads"),
        ("PersistentVolumeClaim", "uploads-backup"),
    ]
    estate.edit("projects/notes.yaml", "uploads: {size", "files: {size")
    estate.edit("projects/notes.yaml", "claim: uploads", "claim: files").ok("build")
    printed = " ".join(estate.run("diff").out.split())
    assert [line for line in report.splitlines() if line.strip() not in printed] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
            file = page.parent / (target or page.name)
            assert file.exists(), f"{page.name}: {target}"
            titles = re.findall(r"(?m)^#+ (.*)", read(file)) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert not anchor or anchor in slugs, f"{page.name}: {target}#{anchor}"
    assert [p.name for p in (ROOT / "docs").glob("*.md") if p.name not in read("README.md")] == []


def test_the_decisions_have_one_form_and_a_number_each():
    records = sorted((ROOT / "adr").iterdir())
    numbers = [int(record.name[:4]) for record in records]
    assert len(set(numbers)) == len(numbers)
    assert {rule.adr for rule in RULES} <= set(numbers)
    for record in records:
        title, decision, *_ = (text := read(record)).split("\n\n")
        assert title.startswith("# ") and not decision.startswith("#"), record.name
        assert re.findall(r"(?m)^## (.*)", text) == ["Reason", "Alternatives", "Held by"], (
            record.name
        )


def test_the_files_and_tests_that_the_docs_name_exist():
    text = read(*PAGES)
    paths = re.findall(r"`((?:render|tests|bench|scripts)/[\w/.]+)`", text)
    assert [path for path in paths if path != "render/v1" and not (ROOT / path).exists()] == []
    tests = set(re.findall(r"def (test_\w+)", read(*(ROOT / "tests").rglob("test_*.py"))))
    assert set(re.findall(r"`(test_\w+)`", text)) - tests == set()


def test_the_demo_renders_and_blocks(capsys):
    demo.main()
    shown = capsys.readouterr().out
    assert "19 files written" in shown
    assert "error[claim-replaced]" in shown
