"""Starts and stops agents, and says which are alive."""

import json
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

agents, hotpaths = {}, set()


def handle(method, path, body):
    if method == "GET":
        health = {name: "healthy" if agent.poll() is None else "dead" for name, agent in agents.items()}
        return 200, {"total_agents": len(agents)} if path == "/stats" else health
    if not (found := re.fullmatch(r"/agents/([\w-]+)(/hotpath)?", path)):
        return 404, {"success": False, "error": "no such route"}
    name = found[1]
    if method == "POST" and not found[2]:
        if name not in agents:
            command = [sys.executable, Path(__file__).with_name("agent.py"), name]
            agents[name] = subprocess.Popen(command, stdout=subprocess.PIPE)
            agents[name].stdout.readline()
    elif name not in agents:
        return 404, {"success": False, "error": f"{name} is not registered"}
    elif method == "POST":
        (hotpaths.add if body["hotpath"] else hotpaths.discard)(name)
    elif name in hotpaths:
        print(f"refused to delete the hotpath agent {name}")
        return 409, {"success": False, "error": f"{name} is a hotpath agent"}
    else:
        agents[name].terminate()
        agents.pop(name).wait()
    return 200, {"success": True}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
        status, answer = handle(self.command, self.path, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_DELETE = do_GET


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(os.environ["REGISTRY_PORT"])), Api).serve_forever()
