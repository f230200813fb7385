"""Damaged estates give a tree or diagnostics, never a traceback.

A longer run: python -m tests.estate.test_fuzz CPU_SECONDS
"""

import itertools
import random
import re
import sys
import time
import traceback

from render.estate.files import Listing
from render.kube.diagnostics import InputError
from render.manifests.tree import render_tree
from tests.support.estates import EXAMPLES, files_in

VALUES = [
    *b"null ~ [] {} 0 -1 1.5 1e3 true x 007 '' [[]] [null] [{}] {a:} *a &a !!set . .. /".split(),
    *(b"{a: null}", b"{name: 1}", b"[{name: x}]", b"{<<: 1}", b"? [a]", b"{{ x }}", b"{% x %}"),
    *(b'"\\0"', b'"a\\n"', b'"\\ud800"', b"9" * 5000, "\u00b2".encode(), "\u201cx\u201d".encode()),
]
BYTES = [b"", b"\t", b"\n", b"\r", b" ", b":", b"-", b"#", b"\xff", b"\0", b"\n---\n", b"\xc2\xa0"]
WORD = re.compile(rb"[\w./-]+|\{[^{}]*\}|\[[^\[\]]*\]")
SEEDS = [
    {name: data for name, data in files_in(example).items() if not name.startswith("rendered/")}
    for example in EXAMPLES
]


def mutate(data, others, dice):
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


def renders(seed):
    dice = random.Random(seed)
    files = dict(dice.choice(SEEDS))
    sources = [name for name in files if not name.startswith("pins/") or name.endswith("pin.yaml")]
    for name in dice.choices(sources, k=dice.choice([1, 1, 2, 3])):
        files[name] = mutate(files[name], files[dice.choice(sources)], dice)
    try:
        render_tree(Listing(files, files.__getitem__))
    except InputError as error:
        assert error.diagnostics
        assert all(found.at and found.cause and found.fix for found in error.diagnostics)
        return False
    return True


def test_damaged_estates():
    assert {renders(seed) for seed in range(200)} == {True, False}


if __name__ == "__main__":
    crashes, slowest = set(), 0
    for seed in itertools.count():
        if (start := time.process_time()) > float(sys.argv[1]):
            sys.exit(f"{seed} estates, {len(crashes)} kinds of crash, slowest {slowest:.1f} s")
        try:
            renders(seed)
        except Exception as crash:
            if (place := traceback.extract_tb(crash.__traceback__)[-1][:2]) not in crashes:
                crashes.add(place)
                print(f"seed {seed}:", traceback.format_exc(-3), flush=True)
        slowest = max(slowest, time.process_time() - start)
