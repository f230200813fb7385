"""python -m scripts.mutate SOURCE... [OPTION...] -- TEST...

The sources are compiled once, with a switch at each place. A first run of the tests records which
of them a switch would affect. Each mutant then meets only those, until one fails.

A mutant that survives needs a test, or shows dead code. If it changes no verdict, say why in
harmless.yaml. The run fails on any other survivor, and on a listed one that does not survive.
"""

import argparse
import re
import sys
from pathlib import Path

import pytest

from render.yaml.reader import read_values
from scripts.mutate.importer import Importer
from scripts.mutate.runner import Runner

HARMLESS = Path(__file__).with_name("harmless.yaml")
_QUIET = ["-qq", "--capture=no", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(usage=__doc__)
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="SOURCE", help="a file, or a folder of them")
    add("--again", type=Path, metavar="FILE", help="try only the survivors in this earlier output")
    add("--seconds", type=float, default=10, help="the longest that the tests get for one mutant")
    add("--harmless", type=Path, default=HARMLESS, metavar="FILE")
    return parser.parse_args(words)


def harmless_mutants(listing: Path, files: list[Path]) -> set[tuple[str, str]]:
    """Read the file and the name of each mutant that is listed, by file and then by reason."""
    [listed] = read_values(listing.read_text(encoding="utf-8"), str(listing))
    return {
        (file, name)
        for file in map(Path.as_posix, files)
        for names in listed.get(file, {}).values()
        for name in names
    }


def survivors_in(output: Path) -> set[tuple[str, str]]:
    return set(re.findall(r"(?m)^(\S+):\d+: (.*)$", output.read_text(encoding="utf-8")))


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parse_arguments(sys.argv[1:split])
    files = [file for one in given.sources for file in sorted(one.rglob("*.py")) or [one]]
    earlier = survivors_in(given.again) if given.again else None
    harmless = harmless_mutants(given.harmless, files)

    importer = Importer(files)
    sys.meta_path.insert(0, importer)
    runner = Runner(importer, lambda one: earlier is None or one.key in earlier, given.seconds)
    if status := pytest.main([*_QUIET, *sys.argv[split + 1 :]], plugins=[runner]):
        return status

    unexplained = [one for one in runner.survivors if one.key not in harmless]
    outdated = set() if given.again else harmless - {one.key for one in runner.survivors}
    for mutant in unexplained:
        print(mutant)
    for file, name in sorted(outdated):
        print(f"{file}: listed as harmless, but it is gone or a test notices it: {name}")
    counts = len(runner.tried), len(runner.survivors), len(unexplained)
    print("{} mutants, of which {} survive, {} without a reason".format(*counts))
    return 1 if unexplained or outdated else 0


if __name__ == "__main__":
    sys.exit(main())
