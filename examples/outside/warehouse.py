"""An MCP server with one tool. The test needs it only when it records."""

import json
import sys

STOCK = {"tilt-lamp": 4}
TOOL = {
    "name": "stock",
    "description": "How many of an item there are.",
    "inputSchema": {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]},
}


def result_of(method, params):
    if method == "initialize":
        server = {"name": "warehouse", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        return {"tools": [TOOL]}
    count = STOCK.get(params["arguments"]["item"], 0)
    return {"content": [{"type": "text", "text": f"{count} in stock"}], "isError": False}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        result = result_of(message["method"], message["params"])
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
