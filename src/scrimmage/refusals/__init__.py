"""What providers refuse, as small pure rules. There is one `Rulebook` for each protocol, in a module of its name."""
