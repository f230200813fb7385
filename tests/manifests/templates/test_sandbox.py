"""Jinja2's sandbox, with a budget: a template in a pull request must not exhaust the machine."""

import pytest

HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: t}\n"


@pytest.fixture
def template(estate):
    estate.platform("""
        environments: {dev: {vars: {who: environment, version: 1.10, count: 2, lit: false}}}
        tiers: {default: {templates: [t.j2], vars: {who: tier, items: [a, "b: c"]}}}""")
    return lambda text: estate.project("app").write({"t.j2": (HEAD + text).encode()})


@pytest.mark.parametrize(
    "text",
    [
        "{{ 'x' * 10 ** 10 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' | center(10 ** 10) }}",
        "{{ 'x'.ljust(10 ** 10) }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ '{:9999999999}'.format(1) }}",
        "{% set a = 'x' * 100000 %}{{ a | replace('x', a) }}",
        "{% set a = 'xx' %}" + "{% set a = a ~ a %}" * 50,
        "{% set a = [1] %}" + "{% set a = [a, a] %}" * 50 + "{{ a }}",
        "{% set r = range(1000) %}" + "{% for n in r %}" * 4 + "{% endfor %}" * 4,
        "{% for n in range(9999) %}" + "x" * 9999 + "{% endfor %}",
        "{% set r = range(999) %}{% for n in r recursive %}"
        "{{ loop(r) if loop.depth < 5 }}{% endfor %}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% macro m(n) %}{% if n %}{{ m(n - 1) ~ m(n - 1) }}{% endif %}{% endmacro %}{{ m(40) }}",
        "{{ " + "(" * 5000 + ")" * 5000 + " }}",
    ],
    ids=lambda text: text[:40],
)
def test_a_template_cannot_exhaust_the_machine(template, text):
    assert "[too-large]" in template(text).errors()
