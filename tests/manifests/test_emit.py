"""Objects to files."""


def test_what_kustomize_would_mangle_is_refused_or_sent_as_bytes(estate):
    estate.project("app", r'configs: {c: {values: {A: "a\x85b"}}}')
    assert "holds U+0085, which kustomize drops or fails on" in estate.errors()
    estate.project("app", 'releases: {r: {chart: "oci://r/c", version: 1, values: {"<<": a}}}')
    assert "holds the key '<<'" in estate.errors()
    estate.project("app", "configs: {c: {files: [f]}}").write({"projects/app/f": "a\x85b"})
    assert {"f": "YcKFYg=="} in [body.get("binaryData") for body in estate.objects().values()]
