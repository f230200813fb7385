"""Time `render diff` on one commit of a repository that you have cloned, cold and warm."""

import argparse
import os
import tempfile
from statistics import median

from bench.timing import RENDER, print_heading, print_row, timed

VERDICTS = (0, 1)


def main():
    parser = argparse.ArgumentParser("python -m bench.commit", description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("commit")
    parser.add_argument("--beside", metavar="PROGRAM", help="another release's `render`")
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    runs = [measure(options.clone, options.commit, options.beside) for _ in range(options.runs)]
    print_heading("Run", "Seconds", "CPU seconds", "MB")
    for name in runs[0]:
        seconds, cpu, memory = map(median, zip(*(run[name] for run in runs), strict=True))
        print_row(name, f"{seconds:.2f}", f"{cpu:.2f}", f"{memory:.0f}")


def measure(clone, commit, other):
    """The warm run has the cache that the commit before leaves."""
    diff, before = (["diff", f"{one}^", one] for one in (commit, f"{commit}^"))
    samples = {}
    with tempfile.TemporaryDirectory() as caches:
        os.environ["XDG_CACHE_HOME"] = os.path.join(caches, "cold")
        if other:
            samples["the other release"] = timed([other, *diff], clone, VERDICTS)
        samples["cold"] = timed([RENDER, *diff], clone, VERDICTS)
        os.environ["XDG_CACHE_HOME"] = os.path.join(caches, "warm")
        timed([RENDER, *before], clone, VERDICTS)
        samples["warm"] = timed([RENDER, *diff], clone, VERDICTS)
    return samples


if __name__ == "__main__":
    main()
