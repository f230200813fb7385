"""The schemas of spec/v1: inside the package once installed, beside it in a checkout."""

import json
import os
from functools import cache
from typing import Any


def schema_text(name: str) -> str:
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folder = os.path.join(package, "spec", "v1")
    if not os.path.isdir(folder):
        folder = os.path.join(os.path.dirname(package), "spec", "v1")
    with open(os.path.join(folder, f"{name}.schema.json"), encoding="utf-8") as file:
        return file.read()


@cache
def schema(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads(schema_text(name))
    return loaded
