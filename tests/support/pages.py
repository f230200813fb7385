"""Follow a page of the docs, block by block, in a scratch repository.

<!-- start: NAME -->   a fresh repository, with examples/NAME committed unless NAME is "empty"
```yaml                written to the path in its first line, "# PATH", if it has one
```diff                applied to the path in its first line, "--- PATH"
```sh                  run line by line; "# exits with N" says what to expect
"""

import re
import shlex
import subprocess

from tests.support.commands import ROOT
from tests.support.estates import Estate

_BLOCK = re.compile(r"<!-- start: (\S+) -->|^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_NEEDS_MORE_THAN_A_REPOSITORY = re.compile(
    r"\b(kubectl|flux|pip|pipx|make|pre-commit|git push|render \w+ --live) "
)


def text_of(page):
    """A page's text, or for `PAGE#Heading` that of one second-level section."""
    path, _, heading = page.partition("#")
    text = (ROOT / path).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def follow(page, scratch):
    """Yield the estate after each commit of a page or of `PAGE#Heading`, with its message."""
    estate = None
    for number, block in enumerate(_BLOCK.finditer(text_of(page))):
        example, language, text = block.groups()
        if example:
            estate = Estate(scratch / str(number))
            (estate if example == "empty" else estate.copy(example)).commit()
        elif language == "yaml" and (path := re.match(r"# (\S+\.\w+)\n", text)):
            estate.write({path[1]: text[path.end() :].encode()})
        elif language == "diff":
            _patch(estate, text)
        elif language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                _run(estate, line)
                if "git commit" in line:
                    yield estate, shlex.split(line)[-1]


def _patch(estate, text):
    for part in re.split(r"(?m)^--- ", text)[1:]:
        path, _, hunks = part.partition("\n")
        for hunk in hunks.split("@@\n"):
            lines = hunk.splitlines(keepends=True)
            old, new = ("".join(x[1:] for x in lines if x[0] != sign) for sign in "+-")
            estate.edit(path, old, new)


def _run(estate, line):
    expected = int(found[1]) if (found := re.search(r"# exits with (\d)", line)) else 0
    status, said = 0, ""
    for command in line.split(" && "):
        command = command.partition(" | ")[0]
        words = shlex.split(command, comments=True)
        if status or not words or _NEEDS_MORE_THAN_A_REPOSITORY.match(command):
            break
        if words[0] == "render":
            result = estate.run(*words[1:])
            status, said = result.status, result.out + result.err
        else:
            done = subprocess.run(command, shell=True, cwd=estate.root, capture_output=True)
            status, said = done.returncode, done.stderr.decode()
    assert status == expected, f"{line}\n{said}"
