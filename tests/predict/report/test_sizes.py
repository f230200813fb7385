import pytest

from render.predict.report.sizes import total_size


@pytest.mark.parametrize(
    ("sizes", "total"),
    [
        (["1Gi", "512Mi"], "1.5Gi"),
        (["512Gi", "512Gi"], "1Ti"),
        (["10G"], "9.3Gi"),
        (["2Gi", None], "at least 2Gi"),
        (["2Gi", "${SIZE}"], "at least 2Gi"),
        ([None, "(hidden)"], ""),
    ],
)
def test_total_size(sizes, total):
    assert total_size(sizes) == total
