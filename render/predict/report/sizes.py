"""Add up the sizes of data."""

from collections.abc import Iterable

from render.kube.quantities import ONE, parse_quantity

_UNITS = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")


def total_size(sizes: Iterable[str | None]) -> str:
    """Give `30Gi`; `at least 30Gi` if some size is not known; nothing if none is."""
    amounts = [parse_quantity(size) for size in sizes]
    total = sum(amount for amount in amounts if amount) // ONE
    if not total:
        return ""
    power = min((total.bit_length() - 1) // 10, len(_UNITS) - 1)
    number = f"{total / 1024**power:.1f}".removesuffix(".0")
    return f"{'at least ' if None in amounts else ''}{number}{_UNITS[power]}"
