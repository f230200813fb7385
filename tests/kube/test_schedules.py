import pytest

from render.kube.schedules import longest_gap, never_runs, shortest_span

HOUR, DAY = 3600, 24 * 3600


@pytest.mark.parametrize(
    ("schedule", "runs", "span"),
    [
        ("0 3 * * *", 14, 14 * DAY),
        ("0-13 3 1 * *", 5, 5 * 60),
        ("0 9 * * mon-fri", 5, 7 * DAY),
        ("0 9 * * mon-fri", 4, 4 * DAY),
        ("@every 2h", 12, DAY),
        ("@daily", 100_000, 100_000 * DAY),
        ("@weekly-random", 3, 0),
    ],
)
def test_the_shortest_span_of_some_runs(schedule, runs, span):
    assert shortest_span(schedule, runs) == span


def test_a_schedule_that_cannot_be_read_may_still_run():
    assert [never_runs(each) for each in ("0 0 30 2 *", "0 0 29 2 *", "soon")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("schedule", "gap"),
    [
        ("0 3 * * *", DAY),
        ("0 */6 * * *", 6 * HOUR),
        ("0 9,17 * * mon-fri", 64 * HOUR),
        ("0 0 1 * *", 31 * DAY),
        ("0 0 1 * sun", 7 * DAY),
        ("0 0 29 feb *", 1461 * DAY),
        ("@hourly", HOUR),
        ("@every 1h30m", 5400),
    ],
)
def test_the_longest_gap_of_a_schedule(schedule, gap):
    assert longest_gap(schedule) == gap
