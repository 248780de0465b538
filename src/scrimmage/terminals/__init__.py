"""What each agent's terminal shows: recorded, or live in tmux."""
