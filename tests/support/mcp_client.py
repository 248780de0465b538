"""Works the board with whichever MCP SDK its interpreter has, and prints what it got as JSON."""

import asyncio
import json
import os
from contextlib import asynccontextmanager
from importlib.metadata import version

import mcp
from mcp.client import streamable_http

URL = os.environ["SCRIMMAGE_BOARD"] + "/mcp"
HEADERS = {"authorization": "Bearer " + os.environ["SCRIMMAGE_TOKEN_ANN"]}


@asynccontextmanager
async def first_major():
    async with (
        streamable_http.streamablehttp_client(URL, HEADERS) as (read, write, _),
        mcp.ClientSession(read, write) as session,
    ):
        await session.initialize()
        await session.send_ping()
        yield session


@asynccontextmanager
async def second_major():
    async with streamable_http.create_mcp_http_client(headers=HEADERS) as http:
        transport = streamable_http.streamable_http_client(URL, http_client=http)
        async with mcp.Client(transport, mode=os.environ["MODE"]) as client:
            yield client


async def main():
    connect = first_major if version("mcp").startswith("1.") else second_major
    async with connect() as client:
        results = {
            "listed": await client.list_tools(),
            "claimed": await client.call_tool("claim_task", {"task_id": "parser"}),
            "refused": await client.call_tool("claim_done", {}),
        }
    print(json.dumps({name: result.model_dump(mode="json", by_alias=True) for name, result in results.items()}))


asyncio.run(main())
