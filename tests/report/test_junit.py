import re
from xml.etree import ElementTree

from tests.support.mixed_suite import ODD


def test_junit_has_the_reasons_and_only_what_its_schema_allows(mixed):
    root = ElementTree.parse(mixed.path / "reports/junit.xml").getroot()
    allowed = {  # From junit-10.xsd.
        "testsuites": ({"testsuite"}, {"name", "time", "tests", "failures", "errors"}),
        "testsuite": (
            {"properties", "testcase"},
            {"name", "tests", "failures", "errors", "skipped", "time", "timestamp", "file"},
        ),
        "properties": ({"property"}, set()),
        "property": (set(), {"name", "value"}),
        "testcase": (
            {"skipped", "error", "failure", "rerunFailure", "flakyFailure", "system-out"},
            {"name", "time", "classname"},
        ),
    }
    for element in root.iter():
        children, attributes = allowed.get(element.tag, (set(), {"message", "type"}))
        assert {child.tag for child in element} <= children and set(element.attrib) <= attributes
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
    assert [root[0].get(count) for count in ("tests", "failures", "errors", "skipped")] == ["12", "6", "0", "2"]
    cases = {case.get("name").removeprefix("team :: "): case for case in root.iter("testcase")}
    assert cases["self review"][0].get("message").startswith("reviewer_is_not_author: ann")
    assert "review.approved" in cases["self review"][0].text and "]]>" in cases[ODD][0].text
    assert cases["postponed"][0].get("message") == "not today"
    assert [child.tag for child in cases["flaky"]] == ["flakyFailure"]
    assert [child.tag for child in cases["hopeless"]] == ["failure", "rerunFailure", "rerunFailure"]
