"""Damaged input gives a result or our own error: no other exception, and no hang.

A longer run: python -m tests.test_fuzz SECONDS [PARSER...]
"""

import gzip
import io
import itertools
import json
import random
import re
import signal
import sys
import time
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache

import pytest
from ruamel.yaml import YAML

from render.diagnostics import InputError, Problems
from render.estate.files import EstateFiles
from render.estate.model.schedules import check_schedule
from render.estate.pins.record import pin_folders, read_pin
from render.estate.pins.set_fields import parse_assignment
from render.estate.promotion.plan import Planner
from render.estate.promotion.stages import Stages
from render.estate.read import read_sources
from render.files.snapshot import Snapshot
from render.flux.sources import address
from render.kube.databases import database_to_dump, major_upgrades
from render.kube.quantities import parse_quantity
from render.kube.schedules import longest_gap
from render.manifests.tree import render_tree
from render.predict.build.helm import strvals
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.values import read_values_file
from render.predict.build.kustomize import documents, references
from render.predict.build.kustomize.kustomization_file import read_fields
from render.predict.build.kustomize.postbuild.envsubst import SubstitutionError, substitute
from render.predict.build.resource_sets.dialect import for_helm
from render.predict.errors import BuildError, OpaqueError
from render.predict.model.ignore import keep_live_values
from render.predict.report import acceptance
from render.predict.sources.fetching.archives import ArchiveSnapshot
from render.predict.sources.fetching.hosts import FetchError, RemoteUrl
from render.predict.sources.sourceignore import kept_paths
from render.predict.sources.versions import highest_match
from render.settings import read_settings
from render.workspace.marks.manifest_file import CannotMark, ManifestFile
from render.yaml.reader import LENIENT, read_documents, read_values
from render.yaml.writer import dump
from tests.support.charts import archive, chart_files
from tests.support.estates import EXAMPLES, files_in, platform, preview, project
from tests.support.stages import PLATFORM, SHOP, SPEC

OUR_ERRORS = (BuildError, CannotMark, FetchError, OpaqueError, SubstitutionError)
HANG_SECONDS = 5

VALUES = [
    *b"null ~ [] {} 0 -1 1.5 1e3 true x 007 '' [[]] [null] [{}] {a:} *a &a !!set . .. /".split(),
    *(b"{a: null}", b"{name: 1}", b"[{name: x}]", b"{<<: 1}", b"? [a]", b"{{ x }}", b"{% x %}"),
    *(b'"\\0"', b'"a\\n"', b'"\\ud800"', b"9" * 5000, "\u00b2".encode(), "\u201cx\u201d".encode()),
    *b".inf .nan 1e999 0x 0o8 2024-13-01 !!int !!binary".split(),
]
BYTES = [b"", b"\t", b"\n", b"\r", b" ", b":", b"-", b"#", b"\xff", b"\0", b"\n---\n", b"\xc2\xa0"]
SIGNS = [bytes([sign]) for sign in b"\\/*?[]{}()<>$%&!^~|=,.@'\"+09"]
WORD = re.compile(rb"[\w./-]+|\{[^{}]*\}|\[[^\[\]]*\]")
ESTATES = [
    {name: data for name, data in files_in(example).items() if not name.startswith("rendered/")}
    for example in EXAMPLES
]


def mutate_yaml(data, others, dice):
    lines, words = data.splitlines(keepends=True), list(WORD.finditer(data))
    if not words:
        return others
    start, end = dice.choice(words).span()
    line = dice.randrange(len(lines))
    block = re.match(rb"( *)[^\n:]*:((?:.*\n)(?:\1 .*\n)*)", b"".join(lines[line:]))
    match dice.randrange(7):
        case 0 | 1:
            return data[:start] + dice.choice(VALUES) + data[end:]
        case 2:
            return data[:start] + dice.choice(WORD.findall(others) or VALUES) + data[end:]
        case 3:
            return data[:start] + dice.choice(BYTES) + data[start + dice.randrange(2) :]
        case 4 if block:
            return data.replace(block[2], b" " + dice.choice(VALUES) + b"\n", 1)
        case 5:
            lines.insert(line, dice.choice(others.splitlines(keepends=True) or lines))
        case _:
            del lines[line]
    return b"".join(lines)


def mutate_bytes(data, others, dice):
    start = dice.randrange(len(data) + 1)
    end = start + dice.choice([0, 1, 1, 2, 5])
    repeated = data[start:end] * dice.choice([2, 40, 1500])
    borrowed = others[dice.randrange(len(others) + 1) :][:8]
    pieces = [b"", repeated, borrowed, *map(dice.choice, (VALUES, BYTES, SIGNS, SIGNS))]
    return data[:start] + dice.choice(pieces) + data[end:]


def estate(dice):
    files = dict(dice.choice(ESTATES))
    sources = [name for name in files if not name.startswith("pins/") or name.endswith("pin.yaml")]
    for name in dice.choices(sources, k=dice.choice([1, 1, 2, 3])):
        files[name] = mutate_yaml(files[name], files[dice.choice(sources)], dice)
    render_tree(EstateFiles(Snapshot("damaged", files)))


PARSERS = {"estate": estate}


def parser(*samples):
    """Register a function of damaged samples, which are all bytes or all text."""
    is_text = isinstance(samples[0], str)
    samples = [sample.encode() for sample in samples] if is_text else samples

    def register(parse):
        def run(dice):
            data = dice.choice(samples)
            for _ in range(dice.choice([1, 1, 2, 4])):
                mutate = dice.choice([mutate_bytes, mutate_yaml])
                data = mutate(data, dice.choice(samples), dice)
            parse(data.decode(errors="replace") if is_text else data)

        PARSERS[parse.__name__] = run

    return register


YAML_SAMPLES = (
    b"apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  labels: &l {a: b}\ndata:\n  <<: *l\n",
    b'kind: List\nitems:\n- {"kind": "Secret", "metadata": {"name": "b"}}\n...\n---\n# c\n[1.5]\n',
    b"resources:\n  - a.yaml\nnamespace: 1\nimages: [{name: x}]\nk: |-\n  a\n  b\n? x\n: !!str 1\n",
)
TAR = gzip.decompress(archive(chart_files({".helmignore": "*.md\n", "values.yaml": "a: 1\n"})))


@parser(*YAML_SAMPLES)
def yaml_reader(data):
    for document in read_documents(data, "f"):
        document.at(["metadata", "name"])
        for read in (document.value, document.value_as_helm_reads_it):
            with suppress(InputError):
                read()


@parser("yes", "1e3", "a: b # c", "line\n  two\n", "- [x]", "2024-01-01", "é\u2028", "0o17")
def yaml_writer(text):
    value = {text: [text, {"key": text}]}
    assert read_values(dump(value), "f") == [value] == [YAML().load(io.StringIO(dump(value)))]


@parser(*YAML_SAMPLES)
def manifests(data):
    documents.read_objects(documents.readable_part(data, "f")[0], "f")


@parser(b"kind: Component\nresources:\n- a.yaml\nnamespace: a\nimages: [{name: x, newTag: 1}]\n")
def kustomization_file(data):
    read_fields(data, "f", is_root=True)
    read_fields(data, "f", is_root=False)


@parser(*YAML_SAMPLES)
def values_file(data):
    read_values_file(data, "f")


@parser(*YAML_SAMPLES)
def mark_insertion(data):
    file = ManifestFile(data)
    places = {found.at for found in documents.read_objects(data, "f")[:3]}
    for place in places:
        file.check(place, "Secret")
    read_values(file.marked(places), "f", LENIENT)


@parser(
    b"dataKinds:\n- {group: a.io, kind: B}\nentries: [./a]\nsources:\n  x/y: ../z\n",
    b"fetchHosts:\n  - charts.example\nentries:\n  - clusters/a\n",
)
def settings(data):
    read_settings(Snapshot("damaged", {".render-settings.yaml": data}))


@parser(b'- {cluster: a, code: data-loss, id: Secret/a/b, reason: "gone"}\n', b"data-loss:a:B/c")
def acceptances(data):
    with suppress(InputError):
        acceptance.from_flags([data.decode(errors="replace")])
    files = [{acceptance.ACCEPT_FILE: side} for side in (data[:-3], data)]
    acceptance.from_files(*(Snapshot("damaged", side) for side in files))


def promoted(files, *flags):
    """The files after `render promote shop --to staging`, with a `--set` for each flag."""
    estate = EstateFiles(Snapshot("memory", files))
    planner = Planner(Stages(estate, *read_sources(estate, Problems())[:2]), "staging", "why")
    steps = planner.from_stage_before(["shop"])
    steps = planner.with_assignments(["shop"], [*map(parse_assignment, flags)], steps)
    return files | planner.file_changes(steps, None), steps[0].after


@cache
def with_a_set_field():
    specs = {"platform.yaml": platform(PLATFORM).encode(), SPEC: project("shop", SHOP).encode()}
    return specs, promoted(specs, "workloads.web.env={A: b}", "workloads.web.args=null")[0]


@parser(
    "workloads.web.paused=true",
    "workloads.web.args[1]=a b",
    r"workloads.web.env.a\.b={secret: s, key: k}",
    "releases.r={chart: 'oci://a.io/b', version: 1.10, values: {a: [1.5, {b: null}]}}",
)
def assignment(text):
    try:
        files, pin = promoted(with_a_set_field()[0], text)
    except InputError as error:
        assert all(found.cause and found.fix for found in error.diagnostics)
        return
    estate = EstateFiles(Snapshot("memory", files))
    [folder] = pin_folders(estate).values()
    assert read_pin(estate, folder, ()).content.hash == pin.content.hash
    render_tree(estate)


def pin_record(dice):
    files, path = dict(with_a_set_field()[1]), "pins/staging/shop/pin.yaml"
    files[path] = dice.choice([mutate_bytes, mutate_yaml])(files[path], files[SPEC], dice)
    render_tree(EstateFiles(Snapshot("damaged", files)))


PARSERS["pin_record"] = pin_record


@parser("a ${x:=${y}} $$b", "${x:1:2} ${#x} ${x^^}", "${x//a/b} ${x/#a/\\/}", "${x##[a-c]*} ${x%?}")
def envsubst(text):
    substitute(text, lambda name, _: "aaé/b" * len(name))


@parser("*/5 1-3,7 * jan-mar mon", "@every 1h30m", "0 0 29 2 *", "0 0 30 2,3 ?", "0 0 31 */2 */2")
def cron(text):
    assert check_schedule(text) or longest_gap(text) > 0


@parser(
    "db.{{ projects.db.namespace }}:{{vars.port}}/{{ environment }} {{ .x }} {{ enviroment }}",
    "$(B) $$(A) $(C)$(",
    "postgres:17.2-alpine@sha256:0",
    "nas:/a/../b",
)
def text_in_a_workload(text):
    quoted = json.dumps(text)
    web = f"image: i, env: {{A: {quoted}, B: '$(A)'}}, mounts: {{/d: {{claim: d}}}}"
    for more in (f"paused: {quoted}", f"image: {quoted}", f"mounts: {{/n: {{nfs: {quoted}}}}}", ""):
        files = {
            "platform.yaml": platform("environments: {dev: {vars: {port: 1}}}"),
            "projects/db.yaml": project("db", "shared: true"),
            "projects/app.yaml": project(
                "app",
                f"claims: {{d: {{size: 1Gi, durability: reconstructible}}}}\n"
                f"workloads: {{web: {{{web}}}}}\n"
                f"environments: {{dev: {{workloads: {{web: {{{more}}}}}}}}}",
            ),
            **preview("pr-1", f"overrides: {{app: {{workloads: {{web: {{{more}}}}}}}}}"),
        }
        with suppress(InputError):
            encoded = {path: content.encode() for path, content in files.items()}
            render_tree(EstateFiles(Snapshot("damaged", encoded)))


@parser("250m", "1.5Gi", "+1e-3", ".5")
def quantity(text):
    assert (parse_quantity(text) or 0) >= 0


@parser("/*\n!/apps/\n# c\n**/b/*.md\n", "[a-c]?\\*.y[!a]ml\n[^x]/\n")
def ignore_files(text):
    files = {**chart_files(), "apps/b/c.md": "", ".helmignore": text, "apps/.sourceignore": text}
    kept_paths(list(files), lambda path: files[path].encode(), text)
    Chart.from_folder(files, lambda path: files[path].encode(), "f")


@parser("a.b[0].c=1,d={x,y}", "a\\.b=null,c[1][2]=x\\,y,a.b=-7")
def helm_set(text):
    try:
        strvals.parse_into({"a": {"b": [1]}}, text, typed=True)
    except ValueError as error:
        assert re.match("it is not in the syntax|the path leads", str(error))


@parser(">=1.2.3-rc.1 <2 || ^0.x", "1.0 - 2.0, != 1.5", "~v1.2.3+build", "1.2.3-0.a")
def semver(text):
    highest_match(text, ["1.2.3", "v2.0.0-rc.1", "0.1"])
    highest_match(">=0-0", [text, "1.2.3-0.b"])


@parser("registry.example:5000/a/postgres:16.2-alpine@sha256:ab", "timescaledb:2.1-pg16")
def image(text):
    database_to_dump(text)
    cluster = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster"}
    list(major_upgrades(*(cluster | {"spec": {"imageName": x}} for x in ("postgres:15", text))))


@parser("https://u:p@a.example:8443/b?ref=c&t=d", "ssh://git@[::1]/a.git", "git@a.example:b/c")
def url(text):
    address(text)
    references.is_remote(text)
    references.without_credentials(text)
    assert RemoteUrl.parse(text).permit


@parser(
    "a: << inputs.a.b | quote >>\n<<- range $x := (list 1).c >>{<</* c */>>", '<< define "a" >>'
)
def resource_set_template(text):
    for_helm(text, {"a": 1}, "p")


@parser("a in (b, c),!d,e!=f", "/spec/a~1b/0", "(Deploy|Stateful)[a-z]{1,9}.*")
def ignore_rules(text):
    body = {"kind": "Deployment", "metadata": {"labels": {"a": "b"}}, "spec": {"a/b": [1]}}
    for target in ({}, {"kind": text}, {"labelSelector": text}):
        keep_live_values([{"target": target, "paths": [text]}], body, body)


@parser(TAR.rstrip(b"\0") + bytes(512))
def archives(data):
    with suppress(BuildError):
        Chart.from_archive(gzip.compress(data, 1), "f")
    ArchiveSnapshot("f", gzip.compress(data, 1))


def is_accepted(name, seed):
    try:
        with warnings.catch_warnings(action="error"):  # one would reach the user's terminal
            PARSERS[name](random.Random(seed))
    except InputError as error:
        assert error.diagnostics
        assert all(found.at and found.cause and found.fix for found in error.diagnostics)
        return False
    except OUR_ERRORS as error:
        assert str(error)
        return False
    return True


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input(name):
    assert True in {is_accepted(name, seed) for seed in range(200)}


def hang(*_):
    raise SystemExit("hang")  # no parser catches it


def fuzz(name, seconds):
    """Print the first crash at each place in the code."""
    signal.signal(signal.SIGVTALRM, hang)
    places, seed, end = set(), 0, time.monotonic() + seconds
    while time.monotonic() < end:
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            is_accepted(name, seed)
        except (Exception, SystemExit) as crash:
            if (place := traceback.extract_tb(crash.__traceback__)[-1][:2]) not in places:
                places.add(place)
                print(f"{name}, seed {seed}:", traceback.format_exc(-3)[-1500:], flush=True)
        seed += 1
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return f"{name}: {seed} inputs, {len(places)} kinds of crash"


if __name__ == "__main__":
    names = sys.argv[2:] or list(PARSERS)
    with ProcessPoolExecutor(len(names)) as pool:
        print(*pool.map(fuzz, names, itertools.repeat(float(sys.argv[1]))), sep="\n")
