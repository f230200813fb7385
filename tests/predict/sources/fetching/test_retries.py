"""On a clock of its own: nothing here waits."""

from types import SimpleNamespace

import pytest

from render import limits
from render.predict.sources.fetching import retries
from render.predict.sources.fetching.errors import FetchError, TransientError


class Host:
    def __init__(self):
        self.now, self.asked_at, self.retries = 0, [], retries.Retries()

    def wait(self, seconds):
        self.now += seconds

    def ask(self, *faults, takes=0, name="charts.test"):
        """One request, whose tries meet these faults. Gives None if it fails."""
        left = list(faults)

        def attempt():
            self.asked_at.append(self.now)
            if left:
                self.wait(takes)
                raise left.pop(0)
            return "answer"

        try:
            return self.retries.run(name, attempt)
        except FetchError:
            return None


DOWN = [TransientError("HTTP 503")] * 9


@pytest.fixture
def host(monkeypatch):
    host = Host()
    monkeypatch.setattr(limits, "FIRST_PAUSE_SECONDS", 1)
    clock = SimpleNamespace(monotonic=lambda: host.now, sleep=host.wait)
    monkeypatch.setattr(retries, "time", clock)
    return host


def test_the_pause_doubles(host):
    assert (host.ask(*DOWN[:3]), host.asked_at) == ("answer", [0, 1, 3, 7])


def test_a_refusal_is_not_retried(host):
    assert (host.ask(FetchError("HTTP 401")), host.asked_at) == (None, [0])


@pytest.mark.parametrize(("seconds", "asked_at"), [(30, [0, 30]), (3600, [0])])
def test_the_servers_own_pause_is_kept_if_it_is_short(host, seconds, asked_at):
    host.ask(TransientError("HTTP 429", seconds))
    assert host.asked_at == asked_at


def test_one_broken_chart_leaves_the_next_its_retries(host):
    assert (host.ask(*DOWN), host.ask(*DOWN[:3])) == (None, "answer")


def test_a_host_that_is_down_costs_little_for_a_hundred_charts(host):
    for _ in range(100):
        host.ask(*DOWN)
    assert host.now == 14
    assert (host.ask(), host.ask(*DOWN[:3])) == ("answer", "answer")


def test_a_silent_host_is_given_up_and_others_are_not(host):
    for _ in range(100):
        host.ask(*DOWN, takes=limits.SILENCE_SECONDS)
    assert host.asked_at == [0, 61, 121, 181, 241]
    assert (host.ask(), host.ask(name="other.test")) == (None, "answer")
