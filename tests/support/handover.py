"""Do what `render import` prints, as its reader would."""

import re
import shlex
import shutil
import textwrap

import yaml

from tests.support.estates import PRUNE, id_of


def follow_steps(estate, printed):
    """Yield after each of the two merges. The new specs are out of the way during the first."""
    protect, hand_over = printed.split("\nMerge 1 ")[1].split("\nMerge 2 ")
    aside = estate.root.with_name("aside")
    (estate.root / "projects").rename(aside)
    _run(estate, protect)
    for name, file in _places(protect):
        _rewrite(estate.root / file, lambda body, name=name: [_marked(body, name)])
    yield estate
    aside.rename(estate.root / "projects")
    for name, file in _places(hand_over):
        _rewrite(estate.root / file, lambda body, name=name: [body] * (id_of(body) != name))
    for folder in re.findall(r"git rm -r (.*)", hand_over):
        shutil.rmtree(estate.root / shlex.split(folder)[0])
    for path, text in re.findall(r"  Add (\S+), .*\n((?:    .*\n)+)", hand_over):
        estate.write({path: textwrap.dedent(text)})
    _run(estate, hand_over)
    yield estate


def _places(text):
    return re.findall(r"(?m)^    (\w+/\S+) in (\S+)$", text)


def _run(estate, text):
    for line in re.findall(r"(?m)^    (render .*)", text):
        for command in line.split(" && "):
            estate.ok(*shlex.split(command)[1:])


def _marked(body, name):
    if id_of(body) == name:
        body["metadata"].setdefault("annotations", {})[PRUNE] = "disabled"
    return body


def _rewrite(file, change):
    bodies = [new for body in yaml.safe_load_all(file.read_text()) for new in change(body)]
    file.write_text(yaml.safe_dump_all(bodies)) if bodies else file.unlink()
