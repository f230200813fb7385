import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from render.kube.yaml_reader import read_documents
from render.predict.load.simple_yaml import read_mappings
from tests.support.trees import flux

VALUES = [
    *("", " a", " a b", " a:b", " a: b", " a #b", " a  b", " - a", " ./a", " 10m", " 2Gi", " 0"),
    *(" 12", " 012", " 1e3", " 1.10", " true", " True", " null", " ~", " no", " |", " {}", " *a"),
    *(' ""', ' "a: #b"', ' "a\\n"', ' "true"', " 'a'", " a:", " ", " é", "\r"),
]
LINES = st.one_of(
    st.builds(
        "{}{}{}".format,
        st.sampled_from(["", "", "  ", "  ", "    ", " ", "      "]),
        st.sampled_from(["a:", "b:", "c:", "- a:", "- b:", "-", "true:"]),
        st.sampled_from(["", "", "", " x", " x"]) | st.sampled_from(VALUES),
    ),
    st.sampled_from(["", "# c", "---", "  # c", "...", "a"]),
)


def agrees(text):
    simple = read_mappings(text.encode())
    if simple is not None:
        real = [(found.value(), found.at().line) for found in read_documents(text.encode(), "f")]
        assert json.dumps(simple) == json.dumps(real)
    return simple is not None


@settings(max_examples=600)
@given(st.lists(LINES, max_size=6))
def test_any_lines_read_as_the_real_reader_reads_them_or_not_at_all(lines):
    agrees("\n".join(["z:", *lines]))


def test_a_kustomization_takes_the_fast_path_and_no_edit_of_one_line_misleads_it():
    lines = yaml.safe_dump(flux("app", after=["a", "b"], components=["c"])).splitlines()
    assert agrees("\n".join(lines))
    for index, line in enumerate(lines):
        key = line.partition(":")[0]
        edits = [f"{key}:{value}" for value in VALUES] + [
            f"  {line}",
            line[2:],
            "",
            f"{line}\n{line}",
        ]
        for edit in edits:
            agrees("\n".join([*lines[:index], edit, *lines[index + 1 :]]))
