import socket
from contextlib import closing

import pytest

from scrimmage.http_client.direct import FAILURES, Client, Origin


def test_a_client_that_is_given_a_socket_never_opens_another():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        ours, theirs = socket.socketpair()
        theirs.close()
        with closing(Client.over(ours, Origin("127.0.0.1", server.getsockname()[1], tls=False))) as client:
            for _ in range(2):
                with pytest.raises(FAILURES), client.request("GET", "/", None, {}):
                    pass
        with pytest.raises(BlockingIOError):
            server.accept()
