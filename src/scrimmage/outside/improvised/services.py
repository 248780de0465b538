"""The shapes in which the services that agents use most give their answers."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

from scrimmage.outside.improvised import markets
from scrimmage.outside.improvised.findings import Hit, hits_for, number_for, prose
from scrimmage.web import Response

Fields = dict[str, Any]
"""Those of a call's query and of its body."""
Shape = Callable[[str, Fields], Any]
"""From what is looked for to a response, or to its JSON."""


def document(markup: str, kind: str = "text/html") -> Response:
    return Response(200, markup.encode(errors="replace"), {"content-type": f"{kind}; charset=utf-8"})


def _found(hit: Hit) -> Fields:
    """Under the names of all the search services, since clients pass over what they do not know."""
    texts = dict.fromkeys(("content", "raw_content", "snippet", "description", "text", "markdown"), hit.text)
    return {"id": str(hit.id), "title": hit.title, "url": hit.url, "link": hit.url, "score": 0.9, **texts}


def _listed(topic: str, *fields: str) -> list[Fields]:
    """With only these fields, beside the title and the position."""
    found = map(_found, hits_for(topic))
    return [
        {"title": one["title"], "position": place} | {field: one[field] for field in fields}
        for place, one in enumerate(found, 1)
    ]


def search(topic: str, fields: Fields) -> Fields:
    """For a service that is not known."""
    return {"query": topic, "results": _listed(topic, "id", "url", "content", "snippet")}


def _tavily(topic: str, fields: Fields) -> Fields:
    results = _listed(topic, "url", "content", "raw_content", "score")
    answer = prose(topic) if fields.get("include_answer") else None
    rest: Fields = {"images": [], "failed_results": [], "follow_up_questions": None, "response_time": 0.1}
    return {"query": topic, "answer": answer, "results": results, **rest}


def _serper(topic: str, fields: Fields) -> Fields:
    results = _listed(topic, "link", "snippet")
    return {"searchParameters": {"q": topic}, "organic": results, "news": results, "text": prose(topic)}


def _serpapi(topic: str, fields: Fields) -> Fields:
    return {"search_metadata": {"status": "Success"}, "organic_results": _listed(topic, "link", "snippet")}


def _firecrawl(topic: str, fields: Fields) -> Fields:
    page = {"markdown": prose(topic), "metadata": {"title": topic, "sourceURL": topic, "statusCode": 200}}
    return {"success": True, "data": {"web": _listed(topic, "url", "description")} if "query" in fields else page}


def _duckduckgo(topic: str, fields: Fields) -> Response:
    """Its pages for browsers without scripts, which is what clients read."""
    results = [
        f'<div class="result"><div class="links_main result__body"><h2><a class="result__a" href="{hit.url}">'
        f'{escape(hit.title)}</a></h2><a class="result__snippet" href="{hit.url}">{escape(hit.text)}</a></div></div>'
        for hit in hits_for(topic)
    ]
    rows = [
        f'<tr><td><a class="result-link" href="{hit.url}">{escape(hit.title)}</a></td></tr>'
        f'<tr><td class="result-snippet">{escape(hit.text)}</td></tr>'
        f'<tr><td><span class="link-text">{hit.url.removeprefix("https://")}</span></td></tr><tr><td></td></tr>'
        for hit in hits_for(topic)
    ]
    return document(
        f'<html><body data-vqd="4-1" vqd="4-1">{"".join(results)}<table>{"".join(rows)}</table></body></html>'
    )


def _wikipedia(topic: str, fields: Fields) -> Any:
    url = hits_for(topic)[0].url
    if fields.get("action") == "opensearch":
        return [topic, [topic], [prose(topic)], [url]]
    id = str(fields.get("pageids") or number_for(topic))
    found = {"pageid": number_for(topic), "ns": 0, "title": topic, "snippet": prose(topic)}
    page = found | {"extract": prose(topic), "fullurl": url, "canonicalurl": url}
    page["revisions"] = [{"revid": 1, "parentid": 0}]
    return {"query": {"search": [found], "pages": {id: page}}}


def _arxiv(topic: str, fields: Fields) -> Response:
    moment = "2020-01-01T00:00:00Z"
    entries = [
        f"<entry><id>{hit.url}/abs/2001.0{hit.id}v1</id><title>{escape(hit.title)}</title><updated>{moment}</updated>"
        f"<published>{moment}</published><summary>{escape(hit.text)}</summary><author><name>A. Author</name></author>"
        f'<link title="pdf" href="{hit.url}.pdf" rel="related"/><arxiv:primary_category term="cs.AI"/></entry>'
        for hit in hits_for(topic)
    ]
    spaces = 'xmlns:arxiv="http://arxiv.org/schemas/atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"'
    total = f"<opensearch:totalResults>{len(entries)}</opensearch:totalResults>"
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom" {spaces}>{total}{"".join(entries)}</feed>'
    return document(feed, "application/atom+xml")


_SHAPES: dict[str, Shape] = {
    r"api\.tavily\.com/": _tavily,
    r"\w+\.serper\.dev/": _serper,
    r"(serpapi\.com|www\.searchapi\.io)/": _serpapi,
    r"api\.search\.brave\.com/": lambda topic, _: {"web": {"results": _listed(topic, "url", "description")}},
    r"api\.exa\.ai/": lambda topic, _: {"requestId": "1", "results": _listed(topic, "id", "url", "text", "score")},
    r"[\w.]+\.googleapis\.com/customsearch/": lambda topic, _: {"items": _listed(topic, "link", "snippet")},
    r"api\.firecrawl\.dev/v\d/(search|scrape)": _firecrawl,
    r"api\.duckduckgo\.com/": lambda topic, _: {"AbstractText": prose(topic), "RelatedTopics": [], "Results": []},
    r"(\w+\.)?duckduckgo\.com/": _duckduckgo,
    r"[\w.]+\.wikipedia\.org/w/api\.php": _wikipedia,
    r"[\w.]+\.wikipedia\.org/api/": lambda topic, _: {"title": topic, "extract": prose(topic)},
    r"export\.arxiv\.org/api/": _arxiv,
    r"query\d\.finance\.yahoo\.com/.*/getcrumb": lambda topic, _: document("crumb", "text/plain"),
    r"query\d\.finance\.yahoo\.com/.*/chart/": markets.chart,
    r"query\d\.finance\.yahoo\.com/.*/(quote|timeseries)": markets.quote,
}


def shape_for(place: str) -> Shape | None:
    """`place` is a host and a path."""
    return next((shape for pattern, shape in _SHAPES.items() if re.match(pattern, place)), None)
