"""What an explored run costs beside a plain one, and a run with a `kill` beside one with an HTTP fault."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import SCRIMMAGE, medians

# The agents do nothing between two replies, which is the worst case for the ratio.
PROGRAM = """
import json, os, sys

form, client, turns, *names = sys.argv[1:]
bodies = [{"model": "m", "messages": [{"role": "user", "content": f"turn {turn}"}]} for turn in range(int(turns))]
base = os.environ["SCRIMMAGE_URL"] + "/a/{}/v1"
host, _, path = base.removeprefix("http://").partition("/")
address = "127.0.0.1", int(host.partition(":")[2])

def request(name, body):
    text = json.dumps(body)
    head = f"Host: {host}\\r\\nConnection: close\\r\\nContent-Length: {len(text)}"
    return f"POST /{path.format(name)}/chat/completions HTTP/1.1\\r\\n{head}\\r\\n\\r\\n{text}".encode()

def agent(name):
    for body in bodies:
        if client == "openai":
            shared.with_options(base_url=base.format(name)).chat.completions.create(**body)
        elif client == "urllib":
            urllib.request.urlopen(base.format(name) + "/chat/completions", json.dumps(body).encode()).read()
        else:
            with socket.socket() as connection:
                connection.connect(address)
                connection.sendall(request(name, body))
                connection.makefile("rb").read()

async def task(name):
    for body in bodies:
        if client == "openai":
            await shared.with_options(base_url=base.format(name)).chat.completions.create(**body)
        else:
            reader, writer = await asyncio.open_connection(*address)
            writer.write(request(name, body))
            await reader.read()
            writer.close()

async def tasks():
    await asyncio.gather(*map(task, names))

if client == "openai":
    import openai
    shared = openai.AsyncOpenAI() if form == "tasks" else openai.OpenAI()
    shared.chat.completions
elif client == "urllib":
    import urllib.request
else:
    import socket

if form == "tasks":
    import asyncio
    asyncio.run(tasks())
elif form == "threads":
    import threading
    for name in names:
        threading.Thread(target=agent, args=[name]).start()
elif form == "forks":
    for name in names:
        if not os.fork():
            agent(name)
            os._exit(0)
    for name in names:
        os.wait()
else:
    agent(*names)
"""


class Team(NamedTuple):
    agents: int
    form: str
    client: str
    turns: int

    def __str__(self):
        return f"{self.agents} {self.form}, {self.client}, {self.agents * self.turns} replies"

    def write(self, folder, name="team.yaml", faults=()):
        names = " ".join(f"agent-{number}" for number in range(self.agents))
        command = f'python "$SCENARIO_DIR/agent.py" {self.form} {self.client} {self.turns}'
        if self.form == "processes":
            run = f"for name in {names}; do {command} $name & done; wait"
        else:
            run = f"{command} {names}"
        scenario = {"run": run, "script": {"*": "ok"}, "expected": {}, "faults": faults, "timeout": "5m"}
        Path(folder, "agent.py").write_text(PROGRAM)
        Path(folder, name).write_text(json.dumps(scenario))


TEAMS = [
    Team(3, "processes", "urllib", 4),
    Team(3, "processes", "urllib", 40),
    Team(100, "threads", "socket", 3),
    Team(100, "tasks", "socket", 3),
    Team(100, "forks", "socket", 3),
    Team(100, "processes", "socket", 3),
    Team(100, "threads", "openai", 3),
    Team(100, "tasks", "openai", 3),
    Team(100, "forks", "openai", 3),
]
FAULTED = [Team(10, "forks", "socket", 12), Team(100, "forks", "socket", 3)]


def exploring(team, folder, runs):
    team.write(folder)
    return [["run", "team.yaml", "--repeat", runs], ["explore", "team.yaml", "--runs", runs]]


def killing(team, folder, runs):
    """At an agent's last call, so that both runs have the same requests."""
    place = {"agent": "agent-0", "call": team.turns}
    team.write(folder, "http.yaml", [{"do": "http", "status": 500, **place}])
    team.write(folder, "kill.yaml", [{"do": "kill", **place}])
    return [["run", name, "--repeat", runs] for name in ("http.yaml", "kill.yaml")]


def table(heads, compared, teams, options):
    print(f"\n| Team | {heads} | Ratio | In processor time | Memory |\n|---|---|---|---|---|---|")
    for team in teams:
        if options.only not in f"{compared.__name__} {team}":
            continue
        with tempfile.TemporaryDirectory() as folder:
            ways = compared(team, folder, str(options.runs))
            commands = {place: ([SCRIMMAGE, *way, "-j", "1"], folder) for place, way in enumerate(ways)}
            first, second = medians(commands, options.rounds).values()
        each = [f"{timing.seconds / options.runs * 1000:.0f} ms" for timing in (first, second)]
        ratios = f"{second.seconds / first.seconds:.2f}× | {second.cpu_seconds / first.cpu_seconds:.2f}×"
        print(f"| {team} | {' | '.join(each)} | {ratios} | {second.megabytes:.0f} MB |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="the rows with this text, such as 'threads' or 'killing'")
    options = parser.parse_args()
    table("Plain run | Explored run", exploring, TEAMS, options)
    table("HTTP fault | Kill", killing, FAULTED, options)


if __name__ == "__main__":
    main()
