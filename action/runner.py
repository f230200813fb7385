"""How a step talks to GitHub's runner."""

import json
import os
from pathlib import Path
from typing import Any

from render.predict.report.as_github import workflow_command


def event() -> dict[str, Any]:
    file = os.environ.get("GITHUB_EVENT_PATH")
    return dict(json.loads(Path(file).read_bytes())) if file else {}


def annotate(level: str, message: str) -> None:
    print(workflow_command(level, {"title": "render"}, message), flush=True)


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8", newline="\n") as file:
        file.write(text)


def cut(markdown: str, limit: int, where_else: str) -> str:
    """Cut a report whose findings alone, one a line, are more than GitHub takes."""
    data = markdown.encode()
    if len(data) <= limit:
        return markdown
    ending = f"\n\n**There are more findings than fit here.** {where_else}\n"
    kept = data[: limit - len(ending.encode())].decode(errors="ignore")
    return kept.rpartition("\n")[0] + ending
