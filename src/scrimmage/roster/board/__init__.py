"""Where a team coordinates: tasks, mail, documents and votes, behind JSON and MCP."""

from scrimmage.roster.board.board import Board
from scrimmage.roster.board.refusals import Refused
from scrimmage.roster.board.tool import Tool

__all__ = ["Board", "Refused", "Tool"]
