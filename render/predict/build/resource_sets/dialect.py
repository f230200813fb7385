"""Respell a ResourceSet's template so that helm's engine runs it as flux-operator's would.

Both are Go's text/template with Sprig. They differ in their delimiters, in a few functions, and
in that the operator fails on a missing key. Nothing is evaluated here, and no line moves.
"""

import json
import re
from typing import Any

from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

NOT_ASCII = "slugify is given text that is not ASCII"
HELPERS = """
{{- define "toYaml" }}{{ toYaml . }}{{ "\\n" }}{{ end }}
{{- define "slugify" }}
  {{- if regexMatch "[^[:ascii:]]" . }}{{ fail "NOT_ASCII" }}{{ end }}
  {{- $s := lower . | replace "&" "and" | replace "@" "at" | replace "'" "" | replace `"` "" }}
  {{- $s = regexReplaceAll "[^a-z0-9_]+" $s "-" | trimAll "-_" }}
  {{- if gt (len $s) 63 }}{{ $s = regexFind "^.{0,63}-" $s | trimSuffix "-" | default $s }}{{ end }}
  {{- trunc 63 $s }}
{{- end }}
""".replace("NOT_ASCII", NOT_ASCII)

_RESPELT = {
    "inputs": "$_inputs",
    "slugify": 'include "slugify"',
    "toYaml": 'include "toYaml"',
    "mustToYaml": 'include "toYaml"',
    "fromJson": "mustFromJson",  # helm's own reads only mappings
}
_UNREPEATABLE = ("randInt", "ago")
_SHARED_WORDS = re.compile(
    """block|break|continue|define|else|end|if|range|template|with|true|false|nil
    |and|or|not|call|html|js|index|len|print|printf|println|urlquery|eq|ne|lt|le|gt|ge
    |add1?|sub|div|mod|mul|biggest|maxf?|minf?|ceil|floor|round|seq|until|untilStep
    |atoi|int|int64|float64|toDecimal|toStrings?|b(32|64)(enc|dec)|(sha1|sha256|adler32)sum
    |trunc|trim(all|All|Prefix|Suffix)?|upper|lower|title|substr|repeat|contains|has(Prefix|Suffix)
    |s?quote|cat|n?indent|replace|plural|split(n|List)?|join|sortAlpha|hello
    |default|empty|coalesce|all|any|ternary|fail|type(Of|Is|IsLike)|kind(Of|Is)|deepEqual
    |(to|mustTo)(Pretty|Raw)?Json|mustFromJson|url(Parse|Join)
    |base|dir|clean|ext|isAbs|os(Base|Dir|Clean|Ext|IsAbs)
    |tuple|list|dict|get|set|unset|hasKey|pluck|keys|pick|omit|values|concat|dig
    |append|push|prepend|first|rest|last|initial|reverse|uniq|without|has|slice|chunk|compact
    |must(Append|Push|Prepend|First|Rest|Last|Initial|Reverse|Uniq|Without|Has|Slice|Chunk|Compact)
    |(regex|mustRegex)(Match|Find|FindAll|ReplaceAll|ReplaceAllLiteral|Split)|regexQuoteMeta
    |duration|durationRound|toDate|mustToDate|unixEpoch|mustDateModify|must_date_modify""",
    re.VERBOSE,
)
"""Go's own, and the hermetic functions of slim-sprig 3. None reaches outside the template."""

_QUOTED = r""""(?>(?:[^"\\\n]|\\.)*)"|'(?>(?:[^'\\\n]|\\.)*)'|`[^`]*+`"""
# Python before 3.11.5 misreads a possessive repeat of a group, so each is an atomic group.
_PIECE = re.compile(
    rf"""<<(?P<comment>(?:-\s)?/\*(?s:.*?)\*/(?:\s-)?)>>
    | <<(?P<action>(?>(?:{_QUOTED}|(?!>>)[^"'`{{}}])*))>>
    | (?P<unclosed><<) | \{{""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    rf"""(?P<text>{_QUOTED}) | \.?\d[\w.]* | (?P<open>\()
    | (?P<base>\$\w*|[^\W\d]\w*|\)|(?=\.\w))(?P<fields>(?:\.\w+)*) | (?s:.)""",
    re.VERBOSE,
)
_NAMES_A_TEMPLATE = re.compile(r"""\A(-?\s*(?:define|block|template)\s*["`])""")
_OPENS_A_TEMPLATE = re.compile(r"-?\s*(define|block)\b")
_LONGEST_ACTION = 1_000_000


def for_helm(template: str, inputs: Any, prefix: str) -> str:
    """`prefix` keeps what it defines apart from other templates. Raises BuildError, OpaqueError."""
    declaration = f"{{{{ $_inputs := or {_literal(inputs)} }}}}"

    def respell(piece: re.Match[str]) -> str:
        if piece["unclosed"]:
            line = template.count("\n", 0, piece.start()) + 1
            raise BuildError(f"the `<<` in line {line} opens no valid action")
        if (action := piece["action"]) is None:
            return f"{{{{{piece['comment']}}}}}" if piece["comment"] else '{{"{"}}'
        text = "{{" + _NAMES_A_TEMPLATE.sub(rf"\g<1>{prefix}", _action(action)) + "}}"
        if _OPENS_A_TEMPLATE.match(action):  # it sees no variable from outside
            text += declaration[:-2] + ("-}}" if action.endswith("-") else "}}")
        return text

    return declaration + _PIECE.sub(respell, template)


def _action(action: str) -> str:
    done: list[str] = []
    opened: list[int] = []
    for token in _TOKEN.finditer(action):
        if (base := token["base"]) is None:
            opened += [len(done)] if token["open"] else []
            done.append(token[0])
            continue
        if base == ")" and opened:
            start = opened.pop()
            base, done[start:] = "".join(done[start:]) + ")", []
        elif base.isidentifier():
            base = _word(base)
        done.append(_strictly(base, token["fields"].split(".")[1:]))
    return "".join(done)


def _word(word: str) -> str:
    if word in _UNREPEATABLE:
        raise OpaqueError(
            Obstacle.UNSUPPORTED, f"its template calls {word}, whose result changes with every run"
        )
    if word not in _RESPELT and not _SHARED_WORDS.fullmatch(word):
        raise BuildError(f"flux-operator has no function {word[:40]}")
    return _RESPELT.get(word, word)


def _strictly(base: str, fields: list[str]) -> str:
    """`base.a.b`, after a check for each key. `and` gives its last argument."""
    checks = []
    for field in fields:
        holder = base or "."
        checks.append(
            f'(or (and (not (kindIs "invalid" {holder})) (or (not (typeIs "map[string]interface '
            f'{{}}" {holder})) (hasKey {holder} "{field}"))) (fail "there is no key {field}"))'
        )
        base += f".{field}"
        if len(base) * len(checks) > _LONGEST_ACTION:
            raise OpaqueError(Obstacle.UNSUPPORTED, "its template nests too deeply")
    return f"(and {' '.join(checks)} {base})" if checks else base


def _literal(value: Any) -> str:
    """Helm's values would turn each integer into a float, and drop each null."""
    if isinstance(value, dict):
        return f"(dict {' '.join(_literal(part) for pair in value.items() for part in pair)})"
    if isinstance(value, list):
        return f"(list {' '.join(map(_literal, value))})"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f'({"float64" if value % 1 else "int64"} "{value if value % 1 else int(value)}")'
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)
