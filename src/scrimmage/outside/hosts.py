"""Who answers an HTTP call, by the scenario's `outside`."""

import mimetypes
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from msgspec import UNSET

from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import HttpCall, Origin
from scrimmage.outside.stubs import Chosen, Question, Stubs
from scrimmage.scenario.environment import expand
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import Address, HttpAnswer, address_of, is_loopback
from scrimmage.scenario.services import variable_for
from scrimmage.web import Response
from scrimmage.web.messages import MAX_RESPONSE_BYTES, NO_RESPONSE, Unreachable

if TYPE_CHECKING:
    from scrimmage.outside.upstream import Upstream

CHECK = "outside"


class Hosts:
    def __init__(
        self,
        scenario: Scenario,
        stubs: Stubs,
        variables: Mapping[str, str],
        upstream: Callable[[], "Upstream"],
        may_go_out: bool,
    ) -> None:
        """Nothing leaves the machine unless `may_go_out`."""
        self._outside = scenario.outside or {}
        self.stands_in_for_all = scenario.stands_in_for_all
        self._local_ports = scenario.local_ports
        self._stubs = stubs
        self._variables = variables
        self._upstream = upstream
        self._may_go_out = may_go_out
        self._fitting = lru_cache(self._find_fitting)

    def is_left_alone(self, origin: Origin) -> bool:
        return is_loopback(origin.host) and not (origin.host == "localhost" and origin.port in self._local_ports)

    async def pass_by(self, call: HttpCall) -> Response:
        """For a call to the team's own loopback, by a client that disregards NO_PROXY."""
        try:
            return await self._upstream().ask_local(call, call.host, call.origin.port)
        except Unreachable:
            return Response(NO_RESPONSE, drop=True)

    def lists(self, call: HttpCall) -> bool:
        return bool(self._addresses(call))

    def improvises(self, call: HttpCall) -> bool:
        """Whether nobody has an answer of their own for it."""
        addresses = self._addresses(call)
        return bool(addresses) and self._outside[addresses[0]][0].is_improvised

    def naming(self, call: HttpCall) -> list[Address]:
        """The addresses that list the call under its very host."""
        return [address for address in map(address_of, self._addresses(call)) if address.host == call.host]

    def choose(self, call: HttpCall) -> Chosen[HttpAnswer]:
        """Raises `Unanswerable`."""
        question = Question(call, lambda: call.text, partial(getattr, call))
        for address in self._addresses(call):
            if chosen := self._stubs.choose(address, self._outside[address], question, "body"):
                return chosen
        raise Unanswerable(f"outside lists {self._addresses(call)[0]}, but none of its answers fits", CHECK)

    def why_unlisted(self, call: HttpCall) -> Unanswerable:
        near = [address for address in self._outside if fnmatchcase(call.host, address_of(address).host)]
        near = get_close_matches(f"{call.method} {call.host}{call.path}", near, n=1, cutoff=0)
        if near:
            return Unanswerable(f"outside does not list this call to {call.host}; the nearest is {near[0]}", CHECK)
        fix = f"give it an answer, or write {call.host}: record"
        if meant := get_close_matches(call.host, [address_of(address).host for address in self._outside], 1, 0.85):
            fix = f"it lists {meant[0]}"
        return Unanswerable(f"outside does not list {call.host}; {fix}", CHECK)

    async def ask(self, call: HttpCall, chosen: Chosen[HttpAnswer]) -> tuple[str, Response]:
        """Who answered, and what. Raises `Unanswerable`, or `Unreachable` if a service is down."""
        answer = chosen.answer
        if answer.service:
            return "service", await self._upstream().ask_service(call, self._port_of(answer.service))
        if not answer.from_:
            return "scenario", self._written(answer, chosen.variables)
        assert not answer.is_improvised, "the channels answer these"
        if is_loopback(call.host):
            raise Unanswerable(f"nothing stands behind {call.origin}; list it in outside, with a service", CHECK)
        if not self._may_go_out:
            raise Unanswerable(f"{call.host} is live, which needs --record-outside, or --models record or live", CHECK)
        try:
            return "server", await self._upstream().ask_host(call)
        except Unreachable as error:
            raise Unanswerable(str(error), CHECK) from None

    def _addresses(self, call: HttpCall) -> list[str]:
        return self._fitting(call.request.method, call.origin, call.request.path)

    def _find_fitting(self, method: str, origin: Origin, path: str) -> list[str]:
        return [text for text in self._outside if address_of(text).fits(method, origin.host, origin.port, path)]

    def _port_of(self, service: str) -> int:
        variable = f"{variable_for(service)}_PORT"
        if not self._variables.get(variable, "").isdecimal():
            raise Unanswerable(f"{variable} does not hold the port of {service}", CHECK)
        return int(self._variables[variable])

    def _written(self, answer: HttpAnswer, variables: Mapping[str, str]) -> Response:
        templates = self._stubs.templates
        if answer.json is not UNSET:
            response = Response.json(templates.fill(answer.json, variables), answer.status)
        elif answer.file:
            body = templates.read_bytes(answer.file, variables, MAX_RESPONSE_BYTES)
            kind = mimetypes.guess_type(expand(answer.file, variables))[0] or "application/octet-stream"
            response = Response(answer.status, body, {"content-type": kind})
        else:
            body = expand(answer.body or "", variables).encode()
            response = Response(answer.status, body, {"content-type": "text/plain; charset=utf-8"})
        response.headers |= {name.lower(): expand(value, variables) for name, value in answer.headers.items()}
        response.headers.pop("content-length", None)  # The server counts for itself.
        response.headers.pop("transfer-encoding", None)
        return response
