"""Expand users' Jinja2 templates, with errors that point at the template's own lines."""

import json

import pytest

HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: t}\n"


@pytest.fixture
def template(estate):
    estate.platform("""
        environments: {dev: {vars: {who: environment, version: 1.10, count: 2, lit: false}}}
        tiers: {default: {templates: [t.j2], vars: {who: tier, items: [a, "b: c"]}}}""")
    return lambda text: estate.project("app").write({"t.j2": (HEAD + text).encode()})


def test_variables_keep_their_meaning(template):
    estate = template(
        "spec:\n  who: {{ vars.who }}\n  version: {{ vars.version }}\n  items: {{ vars.items }}\n"
        "  twice: {{ vars.count * 2 }}\n  lit: {{ vars.lit }}\n"
        "  up: {{ '{}:{}'.format('on', 1) | upper | quote }}\n"
        "{% macro pair(k) %}{{ k }}:\n    a: 1{% endmacro %}\n  {{ pair('made') }}\n"
        "{% set sum = namespace %}  in: {{ sum }}-{{ environment }}-{{ cluster }}"
    )
    assert estate.objects()["Thing/app/t"]["spec"] == {
        "who": "environment",
        "version": "1.10",
        "items": ["a", "b: c"],
        "twice": 4,
        "lit": False,
        "up": "ON:1",
        "made": {"a": 1},
        "in": "app-dev-main",
    }


@pytest.mark.parametrize("owner", ["007", "true", "a: b", "x}, {y", 'it\'s "so" #1', "{{ 7 * 7 }}"])
def test_users_text_stays_text_in_any_position(template, owner):
    estate = template(
        "spec: [{{ project.owner }}, \"{{ project.owner }}\", 'a{{ project.owner }}']"
    )
    estate.project("app", f"owner: {json.dumps(owner)}")
    assert estate.objects()["Thing/app/t"]["spec"] == [owner, owner, "a" + owner]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("b: {{ vars.versoin }}", "did you mean 'version'?"),
        ("b: {{ project.owner }}", "'owner' is undefined for Project 'app' in 'dev'"),
        ("b: {{ vars.who", "invalid template"),
        ("b: {{ 1 / 0 }}", "division by zero"),
        ("b: {{ [1] | random }}", "random"),
        ("b: {{ ''.__class__ }}", "[template]"),
        ("b: {{ vars.who.upper }}", "prints a function"),
        ("{% include '/etc/hosts' %}", "no other file"),
        ("b: c: d", "[yaml-syntax]"),
        ("kind: Again", "[duplicate-key]"),
    ],
)
def test_errors_point_at_the_templates_line_past_a_loop(template, text, words):
    errors = template("{% for n in range(9) %}\na{{ n }}: 1\n{% endfor %}\n" + text).errors()
    assert errors.startswith("t.j2:7:"), errors
    assert words in errors
