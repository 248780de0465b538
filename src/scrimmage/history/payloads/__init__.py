"""The `data` of each type of event, for its writer and its readers alike. docs/reference/events.md describes them.

There is a module for each area, so that a run defines only the payloads that it uses.
"""
