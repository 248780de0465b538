"""A tool's result leads back to a body from which it makes that result."""

import inspect
import json

import pytest

from scrimmage.search.incident.fields import shape_read_by
from scrimmage.search.incident.recording import plain
from scrimmage.search.incident.shapes import Heard, bodies

BODY = {
    "now": {"degrees": -3.5, "sky": "Light Snow"},
    "degrees": 7,
    "price": 1297.5,
    "currency": "USD",
    "next": None,
    "results": [{"title": "Tea", "text": "It grows\nin Assam."}, {"title": "Milk", "text": "From cows: mostly."}],
}


def as_it_is(text):
    return text


def reprinted(text):
    return str(json.loads(text))


def with_a_heading(text):
    return f"Found:\n{text}"


def a_part(text):
    return json.dumps(json.loads(text)["results"])


def nested(text):
    data = json.loads(text)
    return f"{data['now']['degrees']} C (was {data['degrees']}), {data['now']['sky'].lower()}"


def a_loop(text):
    return "\n\n".join(f"{hit['title']}: {hit['text'][:200]}" for hit in json.loads(text)["results"][:5])


def the_first(text):
    return json.loads(text)["results"][0]["title"].strip()


def formatted(text):
    data = json.loads(text)
    return f"{data['price']:,.2f} {data['currency']}"


def records(text):
    return json.dumps([{"name": hit["title"], "about": hit["text"]} for hit in json.loads(text)["results"]])


def pages(text):
    titles, more = [], True
    while more and len(titles) < 100:
        data = json.loads(text)
        titles += [hit["title"] for hit in data["results"]]
        more = data["next"]
    return ", ".join(titles)


def forgiving(text):
    now = json.loads(text).get("now") or {}
    return f"It is {now.get('degrees', '?')}"


def by_a_helper(text):
    return f"{forgiving(text)} now"


def found(tool, likely, hide_errors=False):
    def heard(body):
        try:
            return Heard(plain(tool(body if isinstance(body, str) else json.dumps(body))), failed=False)
        except Exception as error:
            return Heard("it failed" if hide_errors else f"{type(error).__name__}: {error}", failed=True)

    wanted = heard(BODY)
    search = bodies(wanted.text, likely, 730_001)
    try:
        body = next(search)
        while heard(body) != wanted:
            body = search.send(heard(body))
    except StopIteration as end:
        body = end.value.body
    return body is not None and heard(body) == wanted


@pytest.mark.parametrize(
    "tool", [as_it_is, reprinted, with_a_heading, a_part, nested, a_loop, the_first, formatted, records, pages]
)
def test_by_its_errors(tool):
    assert found(tool, None)


@pytest.mark.parametrize("tool", [nested, a_loop, the_first, forgiving, by_a_helper, records, pages])
def test_by_its_source_where_errors_do_not_tell(tool, tmp_path):
    (tmp_path / "tools.py").write_text(inspect.getsource(inspect.getmodule(tool)))
    assert not found(tool, None, hide_errors=True)
    assert found(tool, shape_read_by(tool.__name__, tmp_path), hide_errors=True)


def test_a_result_that_is_computed_is_not_claimed():
    assert not found(lambda text: str(json.loads(text)["degrees"] * 2), None)


def test_other_peoples_code_is_not_read(tmp_path):
    (tmp_path / "env").mkdir()
    (tmp_path / "env/pyvenv.cfg").touch()
    (tmp_path / "env/tools.py").write_text(inspect.getsource(nested))
    (tmp_path / "broken.py").write_text("def nested(:")
    assert shape_read_by("nested", tmp_path) is None
