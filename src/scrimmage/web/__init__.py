"""The loopback HTTP server that the gateway, the board and the trace receiver share."""

from scrimmage.web.messages import Handler, Request, Response
from scrimmage.web.site import Site

__all__ = ["Handler", "Request", "Response", "Site"]
