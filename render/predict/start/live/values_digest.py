"""The `configDigest` in a release's history, which alone tells what values it was given."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import SafeRepresenter

from render.digest import sha256
from render.kube.objects import Body

_NOT_TEXT = re.compile(
    r"|~|[yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|[Tt]rue|TRUE|[Ff]alse|FALSE|[Nn]ull|NULL"
    r"|[-+]?(\d[\d_]*(\.[\d_]*)?|\.\d+)([eE][-+]?\d+)?|[-+]?0[xXob][\da-fA-F_]+"
    r"|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?|\d{4}-\d\d?-\d\d?([Tt ]\d\d?:\d\d?:\d\d?\S*)?"
)
"""What go-yaml would read as something else, and so writes in double quotes."""


def values_digest(values: Body) -> str:
    """Hash values as chartutil.DigestValues does: as go-yaml writes them, with sorted keys.

    go-yaml's emitter is a port of libyaml's, which is the one used here. Where they still
    disagree, a release looks as if its upgrade were due, and no loss is hidden.
    """
    text = io.BytesIO()
    if values:
        writer = YAML(typ="safe")
        writer.Representer = _GoRepresenter
        writer.default_flow_style = False
        writer.dump(values, text)
    return f"sha256:{sha256(text.getvalue())}"


class _GoRepresenter(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        style = None
        if "\n" in text:
            style = "|"
        elif _NOT_TEXT.fullmatch(text):
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_GoRepresenter.add_representer(str, _GoRepresenter.represent_text)
