from render.yaml.comments import comments_in


def test_only_what_yaml_takes_for_a_comment_is_one():
    text = '# top\na: "b # c" # é\nd: |\n  # text\ne: f#g\n  #h\n'
    assert comments_in(text) == [(1, "top"), (2, "é"), (6, "h")]
