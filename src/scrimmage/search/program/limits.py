"""Fits a run's limits to the team, so that one which loops, hangs or backs off for minutes does not use up a hunt."""

from collections import Counter

from scrimmage.history.views import conversations, model_calls
from scrimmage.scenario.model import Scenario
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials

_LEAST_REQUESTS = 64
"""Of one agent. It is above the limits that most frameworks have by default, and a loop is at it in seconds."""
_LEAST_SECONDS = 15
_MARGIN = 4
"""A run may take so many times what the largest that ended well did."""
_DEFAULT = Scenario().max_requests


def first_max_requests(given: Scenario) -> int:
    """A script is not likely to loop, and may rightly be long."""
    is_settled = given.script or given.roster or given.max_requests != _DEFAULT
    return given.max_requests if is_settled else _LEAST_REQUESTS


class Limits:
    def __init__(self, trials: Trials, given: Scenario) -> None:
        self._trials = trials
        self._given = given
        self.timeout = trials.pattern.scenario.timeout
        """As the user has it."""
        self._seconds = 0.0
        self._requests = 0

    def fit(self, good: Trial) -> None:
        self._seconds = max(self._seconds, good.result.duration_ms / 1000 / good.job.time_scale)
        self._requests = max(self._requests, *Counter(call.event.agent for call in model_calls(good.history)).values())
        self._trials.change(
            timeout=min(self.timeout, max(_LEAST_SECONDS, round(self._seconds * _MARGIN))),
            max_requests=min(self._given.max_requests, max(_LEAST_REQUESTS, self._requests * _MARGIN)),
        )

    def widened(self, tame: Trial) -> Trial:
        """The run that counts in the first one's place, if that had many short conversations and so was no loop."""
        limit = tame.job.scenario.max_requests
        if tame.result.checks.get("max_requests") != "fail" or limit >= self._given.max_requests:
            return tame
        if any(len(talk.calls) > limit / _MARGIN for talk in conversations(tame.history)):
            return tame
        self._trials.change(max_requests=self._given.max_requests)
        self._trials.discard([tame.result])
        return self._trials.rerun(tame)
