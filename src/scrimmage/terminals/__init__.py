"""What processes show on their terminals, and views drawn from agents' events: recorded, or live in tmux."""
