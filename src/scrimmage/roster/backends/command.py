"""Any program as an agent. It is started for each turn, reads the prompt on stdin, and exits 0 when it is done."""

import json
import os
import shutil
from collections import deque

from scrimmage.roster.backends.interface import TurnFailed
from scrimmage.roster.backends.process import ModelWatch, ProcessBackend, feed
from scrimmage.roster.backends.settings import mcp_servers
from scrimmage.scenario.environment import expand
from scrimmage.text.terminal import plain

_CANNOT_RUN = (126, 127)
"""A shell's exit codes for a program that is missing or not executable."""
_LAST_LINES = 200


class Command(ProcessBackend):
    takes = ("args", "mcp_servers")

    async def start(self) -> None:
        seat = self.seat
        run = seat.agent.run
        if not run:
            raise self.cannot_start("the command backend needs run")
        self.make_home()
        self._turns = 0
        own = {
            "SCRIMMAGE_SYSTEM_PROMPT": seat.system.replace("\0", ""),
            "SCRIMMAGE_MCP_CONFIG": str(seat.home / "mcp.json"),
        }
        if seat.agent.model:
            own["SCRIMMAGE_MODEL"] = seat.agent.model
        self._env = self.variables(own)
        self.home.write("mcp.json", json.dumps({"mcpServers": mcp_servers(seat, self._env)}))
        self._command = self._with_args(run)

    def _with_args(self, run: str | list[str]) -> str | list[str]:
        if isinstance(run, str):
            if self.seat.agent.args:
                raise self.cannot_start("args cannot be added to a shell string; write run as a list")
            return run
        program = expand(run[0], self._env)
        if os.sep not in program and not shutil.which(program, path=self._env.get("PATH")):
            raise self.cannot_start(f"{program} is not on PATH")
        return [*run, *self.seat.agent.args]

    async def turn(self, prompt: str) -> str:
        self.check_alive()
        self._turns += 1
        lines = deque[str](maxlen=_LAST_LINES)
        process = self.spawn(self._command, self._env | {"SCRIMMAGE_TURN": str(self._turns)})
        process.stdout.listeners.append(lines.append)
        with ModelWatch(self.seat) as model:
            await feed(process, prompt, last=True)
            code = await process.wait()
        self.check_alive()
        if code and (code in _CANNOT_RUN or model.misconfigured) and not self.answered:
            raise self.cannot_start(process.tail or f"exit code {code}")
        if code:
            raise TurnFailed(f"{self.seat.name} exited with code {code}\n{process.tail}".strip())
        self.answered = True
        return plain("\n".join(lines))
