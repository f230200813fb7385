import contextlib
import io
import json
import subprocess
import sys

import jsonschema
import pytest

from render.cli.main import run
from render.predict.verdict import Action, FindingCode
from render.schema.sources import schema
from tests.predict.report.builders import (
    claim,
    config,
    documents,
    fleet,
    kustomization,
    manifest,
    namespace,
)
from tests.support.commands import program, render, write_files

FORMATS = ["text", "markdown", "json", "github"]
WHOLE = fleet(namespace(None), claim(), config(a="1"), clusters=("main", "prod"))
EDITED = fleet(namespace(None), claim(), config(a="2"), clusters=("main", "prod"))
EMPTIED = fleet(clusters=("main", "prod"))


@pytest.fixture
def diff(tmp_path):
    def compare(before, after, *options):
        write_files(tmp_path / "before", before)
        write_files(tmp_path / "after", after)
        return render("diff", "before", "after", *options, cwd=tmp_path)

    return compare


@pytest.mark.parametrize("format", FORMATS)
def test_the_exit_code_is_the_verdict_in_every_format(diff, format):
    assert diff(WHOLE, EDITED, "--format", format).status == 0
    blocked = diff(WHOLE, EMPTIED, "--format", format)
    assert (blocked.status, blocked.err) == (1, "")
    assert "PersistentVolumeClaim/data/pg" in blocked.out


def test_exit_code_also_fails_on_a_difference_but_not_on_a_moved_or_reordered_file(diff):
    assert diff(WHOLE, EDITED, "--exit-code").status == 1
    backwards = (dict(reversed(one.items())) for one in (config(a="1"), claim(), namespace(None)))
    moved = EMPTIED | {"data/deeper/all.yaml": documents(*backwards)}
    same = diff(WHOLE, moved, "--exit-code")
    assert (same.status, same.out.splitlines()[0]) == (0, "Passes: nothing changes")


def test_the_json_follows_its_schema(diff):
    report = diff(WHOLE, EMPTIED, "--format=json").json
    assert report["changes"]
    assert report["findings"]
    jsonschema.validate(report, schema("report"))
    definitions = schema("report")["$defs"]
    assert list(report["changes"][0]) == definitions["change"]["required"]
    assert list(report["findings"][0]) == list(definitions["finding"]["properties"])


def test_the_schemas_list_every_code_and_action():
    definitions = schema("report")["$defs"]
    assert set(definitions["code"]["enum"]) == set(FindingCode)
    assert set(schema("accept")["items"]["properties"]["code"]["enum"]) == set(FindingCode)
    assert set(definitions["change"]["properties"]["action"]["enum"]) == set(Action)


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_the_printed_lines_unblock_this_change_and_no_later_one(diff, format):
    printed = diff(WHOLE, EMPTIED, "--format", format).out.splitlines(keepends=True)
    lines = "".join(line for line in printed if line.startswith("- {"))
    accepted = {".render-accept.yaml": lines.replace("SAY WHY", "moved elsewhere")}

    passing = diff(WHOLE, EMPTIED | accepted)
    assert (passing.status, passing.err) == (0, "")
    assert passing.out.startswith("Passes: this change destroys data, as intended")
    assert "accepted: moved elsewhere" in passing.out

    again = diff(WHOLE | accepted, EMPTIED | accepted)
    assert again.status == 1
    assert "was there before this change" in again.err


def test_flags_accept_and_a_useless_one_is_pointed_out(diff):
    flags = ["--accept", "data-loss:Namespace/data", "--accept"]
    assert diff(WHOLE, EMPTIED, *flags, "data-loss:PersistentVolumeClaim/data/pg").status == 0
    result = diff(WHOLE, EMPTIED, *flags, "data-loss:PersistentVolumeClaim/pg", "--format=json")
    assert result.json["blocked"]
    assert "matches no finding. Did you mean" in result.err


def test_a_change_cannot_hide_a_loss_by_dropping_its_kind_from_the_settings(diff):
    ledger = manifest("Ledger", "books", api="db.example.com/v1")
    assert diff(fleet(namespace(), ledger), fleet(namespace())).status == 0
    settings = {".render-settings.yaml": "dataKinds: [{group: db.example.com, kind: Ledger}]"}
    result = diff(fleet(namespace(), ledger) | settings, fleet(namespace()))
    assert result.status == 1
    assert "error[data-loss] Ledger/data/books" in result.out


@pytest.mark.parametrize("format", ["text", "markdown", "json"])  # those that list changes
def test_a_secret_substituted_into_another_object_is_not_printed(diff, format):
    def tree(password, pin):
        values = {"PASSWORD": password, "PIN": pin}
        secret = manifest("Secret", "vars", "flux-system", stringData=values)
        user = config(url="db://${PASSWORD}@db", upper="${PASSWORD^^}", **{"k-${PASSWORD}": "a"})
        sized = manifest("Thing", "t", api="example.com/v1", spec={"pin": "${PIN}"})
        post_build = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
        files = fleet(namespace(), user, sized, postBuild=post_build)
        return files | {"clusters/main/vars.yaml": documents(secret)}

    result = diff(tree("hunter2old", "907161"), tree("hunter2new", "907162"), "--format", format)
    assert result.status == 0
    assert "Thing/data/t" in result.out
    assert "hunter2" not in result.out.lower()
    assert "90716" not in result.out


def test_a_generated_config_map_shows_as_an_edit(diff):
    program("kustomize")
    generator = "namespace: data\nconfigMapGenerator: [{name: settings, literals: [level=%s]}]\n"
    before, after = (fleet() | {"data/kustomization.yaml": generator % n} for n in ("low", "high"))
    written = diff(before, after).out
    assert "main  1 configured\n" in written
    assert "-   level: low\n+   level: high\n" in written


def test_an_entry_can_be_named(diff):
    def tree(*objects):
        entry = documents(kustomization("data", "./data"))
        return {"live/apps.yaml": entry, "data/objects.yaml": documents(*objects)}

    result = diff(tree(namespace(), claim()), tree(namespace()), "--entry", "live")
    assert "error[data-loss] PersistentVolumeClaim/data/pg on live" in result.out


def test_save_writes_what_the_format_would_print(diff, tmp_path):
    result = diff(WHOLE, EMPTIED, "--save", f"json:{tmp_path / 'r.json'}", "--save=markdown:r.md")
    assert result.out.startswith("Blocked")
    assert json.loads((tmp_path / "r.json").read_text())["blocked"]
    markdown = diff(WHOLE, EMPTIED, "--format=markdown").out
    assert (tmp_path / "r.md").read_text(encoding="utf-8") == markdown


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--save=r.md", "FORMAT:FILE"),
        ("--save=html:r.html", "FORMAT:FILE"),
        ("--save=json:no/such/folder", "cannot be saved"),
        ("--accept=everything", "CODE:ID"),
        ("--format=yaml", "markdown"),
    ],
)
def test_bad_options_are_refused(diff, option, said):
    result = diff(WHOLE, EMPTIED, option)
    assert (result.status, result.out) == (2, "")
    assert said in result.err


@pytest.mark.parametrize(
    ("is_terminal", "variables", "is_coloured"),
    [
        (True, {}, True),
        (True, {"NO_COLOR": ""}, True),
        (True, {"NO_COLOR": "1"}, False),
        (True, {"TERM": "dumb"}, False),
        (False, {}, False),
    ],
)
def test_colour_is_for_terminals(diff, tmp_path, monkeypatch, is_terminal, variables, is_coloured):
    diff(WHOLE, EMPTIED)
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in ({"TERM": "xterm"} | variables).items():
        monkeypatch.setenv(name, value)
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    with contextlib.chdir(tmp_path), contextlib.redirect_stdout(screen):
        run(["diff", "before", "after"])
    assert ("\x1b[" in screen.getvalue()) == is_coloured


def test_the_text_report_imports_nothing_heavy(diff, tmp_path):
    diff(WHOLE, EDITED)
    command = [sys.executable, "-X", "importtime", "-m", "render", "diff", "before", "after"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "render.predict.judge" in imported
    assert not imported & {"jinja2", "requests", "rich", "render.predict.audit"}
