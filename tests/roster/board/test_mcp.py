"""The board's MCP face. `make test-lowest` runs this file again with the SDK's first major."""

import json

import httpx
import pytest

from scrimmage.testing import LocalBoard
from tests.support.mcp_team import work_over_mcp

ALONE = {"mcp-protocol-version": "2026-07-28"}


@pytest.mark.parametrize("mode", ["auto", "legacy", "2026-07-28"])
def test_the_installed_sdk_works_the_board(project, mode):
    work_over_mcp(project, mode=mode)


@pytest.fixture(scope="module")
def post():
    with LocalBoard() as board:
        headers = {"authorization": f"Bearer {board.add('ann')}"}
        with httpx.Client(headers=headers, trust_env=False, timeout=None) as client:
            yield lambda body, headers={}: client.post(f"{board.url}/mcp", content=body, headers=headers)


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})


@pytest.mark.parametrize(
    ("body", "headers", "status", "code", "cause"),
    [
        ("{", {}, 400, -32700, "not JSON"),
        (b'{"jsonrpc": "2.0", "method": "\xff"}', {}, 400, -32700, "not JSON"),
        (f"[{request('ping')}]", {}, 400, -32600, "one JSON-RPC message"),
        (request("initialize"), {}, 200, -32602, "protocolVersion"),
        (request("tools/call", name="list_tasks", arguments=[]), {}, 200, -32602, "arguments"),
        (request("resources/list"), {}, 200, -32601, "resources/list"),
        (request("resources/list"), ALONE, 404, -32601, "resources/list"),
        (request("tools/list"), {"mcp-protocol-version": "2099-01-01"}, 400, -32022, "2099-01-01"),
    ],
)
def test_a_bad_message_gets_the_protocols_error(post, body, headers, status, code, cause):
    response = post(body, headers)
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (status, code)
    assert cause in error["message"]


def test_a_client_that_offers_an_unknown_version_is_offered_ours(post):
    answer = post(request("initialize", protocolVersion="2099-01-01")).json()
    assert (answer["id"], answer["result"]["protocolVersion"]) == (0, "2025-11-25")
