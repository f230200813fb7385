"""The entries of a ConfigMap or a Secret."""

import base64
import json

from render.kube.objects import Body, mapping_at


def entries_of(body: Body) -> dict[str, str]:
    """Read a ConfigMap's or a Secret's data as plain text."""
    entries = {name: entry_text(value) for name, value in mapping_at(body, "data").items()}
    if body.get("kind") == "Secret":
        entries = {name: _decoded(value) for name, value in entries.items()}
        entries |= {
            name: entry_text(value) for name, value in mapping_at(body, "stringData").items()
        }
    is_encrypted_env = "sops_mac" in entries
    return {k: v for k, v in entries.items() if not (is_encrypted_env and k.startswith("sops_"))}


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True).decode(errors="replace")
    except ValueError:
        return text if "ENC[" in text else ""


def entry_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
