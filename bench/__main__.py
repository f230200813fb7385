"""Time render as a whole process, and print the tables of docs/performance.md."""

import argparse
import compileall
import os
import shutil
import sys
import tempfile
from pathlib import Path

from bench import growth, importing, live, projects, releases

PARTS = {
    "projects": projects.run,
    "releases": releases.run,
    "growth": growth.run,
    "import": importing.run,
    "live": live.run,
}


def main():
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument(
        "words",
        nargs="*",
        metavar="PART|SIZE",
        help=f"{', '.join(PARTS)} (default: all), and numbers of Projects or releases. "
        "Numbers alone mean projects",
    )
    parser.add_argument("--runs", type=int, help="how often each command runs")
    options = parser.parse_args()
    sizes = [int(word) for word in options.words if word.isdecimal()]
    names = [word for word in options.words if not word.isdecimal()]
    if unknown := set(names) - PARTS.keys():
        parser.error(f"there is no part named {min(unknown)}")
    for program in ("helm", "kustomize"):
        if not shutil.which(program):
            sys.exit(f"{program} is not on PATH; `make tools` installs it")
    # As pip does on install; an editable checkout may have no byte code.
    compileall.compile_dir(Path(__file__).parents[1] / "render", quiet=1)
    with tempfile.TemporaryDirectory() as root:
        os.environ["XDG_CACHE_HOME"] = str(Path(root, "cache"))
        for name in names or (["projects"] if sizes else PARTS):
            PARTS[name](Path(root, name), sizes, options.runs)
            print()


if __name__ == "__main__":
    main()
