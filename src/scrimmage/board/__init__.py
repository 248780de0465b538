"""Where a team coordinates: tasks, mail, documents and votes, behind JSON and MCP."""

from scrimmage.board.board import Board
from scrimmage.board.referee import Refused
from scrimmage.board.tool import Tool

__all__ = ["Board", "Refused", "Tool"]
