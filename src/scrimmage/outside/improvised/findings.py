"""What a made-up search finds. It repeats the query, so that the marks in it travel on as real content would."""

import re
from typing import Any, NamedTuple
from zlib import crc32

_QUERY_FIELDS = ("q", "query", "srsearch", "gsrsearch", "search_query", "search", "keywords", "titles", "term", "p")
_LONGEST_TOPIC = 300
_HITS = 2


class Hit(NamedTuple):
    id: int
    title: str
    url: str
    text: str


def query_in(*places: Any) -> str | None:
    """Each place may be a query's or a body's fields."""
    for place in places:
        fields = place[0] if isinstance(place, list) and place else place
        for name in _QUERY_FIELDS if isinstance(fields, dict) else ():
            if isinstance(fields.get(name), str):
                return str(fields[name])[:_LONGEST_TOPIC]
    return None


def hits_for(topic: str) -> list[Hit]:
    slug = "-".join(re.findall(r"[a-z0-9]+", topic.lower()))[-80:].strip("-")
    return [
        Hit(number_for(f"{topic} {place}"), f"{topic} ({place})", f"https://example.com/{slug}-{place}", prose(topic))
        for place in range(1, _HITS + 1)
    ]


def prose(topic: str) -> str:
    """Long enough that a scraper does not take it for an empty page."""
    return (
        f"This is an overview of {topic}. It sets out the background, the present state and the open questions. "
        "The sources that were consulted agree on the main points, and differ only in some of the details."
    )


def number_for(text: str) -> int:
    return 1000 + crc32(text.encode(errors="replace")) % 9000
