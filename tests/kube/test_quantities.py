from render.kube.quantities import parse_quantity


def test_quantities_compare_by_amount():
    assert parse_quantity("2Gi") == parse_quantity("2048Mi") > parse_quantity("2G")
    assert parse_quantity("0.25") == parse_quantity("250m") == parse_quantity("25e-2")
    assert [parse_quantity(text) for text in ("", "Gi", "1GB", "-1", "1 Gi", None)] == [None] * 6
