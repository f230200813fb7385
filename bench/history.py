"""Count the verdicts on the last commits of a repository that you have cloned."""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter

from bench.timing import RENDER, print_heading, print_row

_UNREAD_CODES = ("not-analysed", "build-fails")
_FETCHABLE = re.compile(r"the chart .* is not available|is not this repository")
_COLUMNS = ("Commits", "No verdict", "Blocked", "Warned", "Incomplete", "Even with --fetch")


def main():
    parser = argparse.ArgumentParser("python -m bench.history", description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("last", nargs="?", default="HEAD")
    parser.add_argument("--commits", type=int, default=100)
    options = parser.parse_args()
    listing = ["git", "rev-list", "--first-parent", f"-{options.commits}", options.last]
    counts = Counter()
    for commit in subprocess.check_output(listing, cwd=options.clone, text=True).split():
        counts.update(["Commits", *columns_of(options.clone, commit)])
    print_heading(*_COLUMNS)
    print_row(*(str(counts[column]) for column in _COLUMNS))


def columns_of(clone, commit):
    """Name the columns that a commit counts in, and show a block or what no download would read."""
    command = [RENDER, "diff", f"{commit}^", commit, "--format", "json"]
    finished = subprocess.run(command, cwd=clone, stdout=subprocess.PIPE)
    if finished.returncode > 1:
        return ["No verdict"]
    report = json.loads(finished.stdout)
    unread = [
        finding
        for finding in report["findings"]
        if finding["code"] in _UNREAD_CODES and not _FETCHABLE.search(finding["message"])
    ]
    for finding in unread[:3]:
        print(commit[:10], finding["id"], finding["message"], file=sys.stderr)
    if report["blocked"]:
        print(commit[:10], "is blocked", file=sys.stderr)
    is_warned = any(finding["severity"] == "warning" for finding in report["findings"])
    holds = {
        "Blocked": report["blocked"],
        "Warned": is_warned and not report["blocked"],
        "Incomplete": not report["complete"],
        "Even with --fetch": unread,
    }
    return [column for column, is_so in holds.items() if is_so]


if __name__ == "__main__":
    main()
