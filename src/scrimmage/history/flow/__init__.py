"""Whose work reached whom. There are two tracers, since a mistake costs their callers different things.

- `graph`, by `signs`, is for comparing two runs, as hunt's checks do. It follows conversations, and takes any sign of a
  reply for its work: what is there by chance is there in both runs. A baseline stores it.
- `reach`, by `links`, `quotes` and `chance`, is for judging one run alone, as the rule `reaches` does. It follows
  agents, and takes words for a reply's only if they cannot as well be another agent's, or the program's own.
"""
