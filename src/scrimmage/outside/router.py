"""Sends each call that the proxy took to its channel."""

from scrimmage.history.payloads.improvised import ObservedStandIn
from scrimmage.models.extras import is_embedding, route
from scrimmage.models.providers import PROVIDERS, is_host_of
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import HttpCall, Origin
from scrimmage.outside.hosts import Hosts
from scrimmage.outside.http import HttpChannel
from scrimmage.outside.mcp.over_http import McpOverHttp
from scrimmage.outside.tunnel import Ends, tunnel
from scrimmage.outside.witness import Witness
from scrimmage.sandbox.network import Network
from scrimmage.web import Handler, Response
from scrimmage.wire.routes import route_of


class Router:
    def __init__(
        self,
        hosts: Hosts,
        http: HttpChannel,
        mcp: McpOverHttp,
        gateway: Handler | None,
        witness: Witness,
        network: Network,
    ) -> None:
        """There is no `gateway` where the team talks to its models directly."""
        self._hosts = hosts
        self._http = http
        self._mcp = mcp
        self._gateway = gateway
        self._witness = witness
        self._keys = witness.keys
        self._network = network
        self.hosts_called: set[str] = set()
        self._model_hosts: set[str] = set()

    async def handle(self, call: HttpCall, agent: str | None) -> Response:
        if self.leaves_alone(call.origin):
            return await self._hosts.pass_by(call)
        self.hosts_called.add(call.host)
        self._keys.look_for_variables(call.request)
        if self._gateway and self._is_for_a_model(call):
            self._keys.headers(call.headers)  # So that a key which the provider echoes is known for one.
            self._keys.query(call.query)
            call.request.agent = agent
            call.request.origin = str(call.origin)
            return call.request.unzip() or await self._gateway(call.request)
        if server := self._mcp.server_of(call):
            return await self._mcp.handle(call, agent, server)
        return await self._http.handle(call, agent)

    def leaves_alone(self, origin: Origin) -> bool:
        return self._hosts.is_left_alone(origin)

    async def tunnel(self, ends: Ends, origin: Origin) -> None:
        await tunnel(ends, self._network, origin.host, origin.port)

    def trouble(self, host: str, why: str) -> None:
        """With a connection on which no call could be read."""
        self.hosts_called.add(host)
        if self._hosts.stands_in_for_all:
            self._witness.stood_in(ObservedStandIn("http", host, "failure"))
        else:
            self._witness.fail(Unanswerable(why), f"a connection to {host}")

    def _is_for_a_model(self, call: HttpCall) -> bool:
        """The path alone is not enough, since chat and mail services have a /messages too."""
        named = self._hosts.naming(call)
        if any(address.path == call.path for address in named):  # As a search API that speaks like a model is.
            return False
        if call.method == "POST" and (found := route_of(call.path)):
            telling = {"model", "contents", "messages"} if found.model else {"model", "contents"}
            if isinstance(call.body, dict) and telling & call.body.keys():
                self._model_hosts.add(call.host)
                return True
        if named or not route(call.request):
            return False
        if call.host in self._model_hosts or any(is_host_of(provider, call.host) for provider in PROVIDERS):
            return True
        return is_embedding(call.request) and isinstance(call.body, dict) and "model" in call.body
