"""The user's side of a conversation with the team's program or its server."""
