"""Talks to each of $SERVERS with whichever official MCP client its interpreter has, and prints what it got."""

import asyncio
import json
import os
import sys

import mcp
from mcp.client import streamable_http
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client


def transport(start):
    if isinstance(start, str) and start.endswith("/sse"):
        return sse_client(start)
    if isinstance(start, str):
        connect = getattr(streamable_http, "streamable_http_client", None) or streamable_http.streamablehttp_client
        return connect(start)
    command, *args = [sys.executable if word == "PYTHON" else os.path.expandvars(word) for word in start]
    return stdio_client(StdioServerParameters(command=command, args=args))


async def use(client, calls, got):
    got["tools"] = {tool.name: tool.description for tool in (await client.list_tools()).tools}
    for name, args in calls:
        try:
            result = (await client.call_tool(name, args)).model_dump(by_alias=True)
            text = "".join(block["text"] for block in result["content"])
            got["results"].append(f"{'error: ' if result['isError'] else ''}{text[:200]}")
            got["longest"] = max(got.get("longest", 0), len(text))
        except Exception as error:
            got["results"].append(f"raised: {error}"[:200])


async def main():
    for start, *calls in json.loads(os.environ["SERVERS"]):
        got = {"results": []}
        try:
            if hasattr(mcp, "Client"):
                async with mcp.Client(transport(start), mode=os.environ.get("MODE", "auto")) as client:
                    await use(client, calls, got)
            else:
                async with transport(start) as (read, write, *_), mcp.ClientSession(read, write) as client:
                    await client.initialize()
                    await use(client, calls, got)
        except Exception as error:
            got["crash"] = repr(error)
        print(json.dumps(got))


asyncio.run(main())
