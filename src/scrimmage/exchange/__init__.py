"""The one way through which everything passes that crosses a team's boundary."""
