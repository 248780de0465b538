"""A summary as JUnit XML, in the dialect of Jenkins' junit-10.xsd, which most CI systems read."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scrimmage.report.failures import explain, headline
from scrimmage.report.findings import FindingReport
from scrimmage.report.style import Style
from scrimmage.report.summary import GateReport, Summary, TestReport
from scrimmage.text.terminal import one_line, printable


def junit(summary: Summary) -> bytes:
    """One testsuite for each scenario file, and one for the gates."""
    by_file: dict[str, list[TestReport]] = defaultdict(list)
    for test in summary.tests:
        by_file[test.file].append(test)
    root = Element("testsuites", name="scrimmage", time=_seconds(summary.duration_ms))
    for file, tests in by_file.items():
        time = _seconds(sum(test.duration_ms for test in tests))
        suite = SubElement(root, "testsuite", name=file or "scrimmage", file=file, time=time)
        suite.set("timestamp", min(test.timestamp for test in tests).removesuffix("Z"))
        modes = ", ".join(dict.fromkeys(test.mode for test in tests))
        SubElement(SubElement(suite, "properties"), "property", name="models", value=modes)
        suite.extend(map(_test_case, tests))
    if unfailed := [finding for finding in summary.findings or () if not finding.fails]:
        SubElement(root, "testsuite", name="other findings").extend(map(_finding_case, unfailed))
    if summary.gates:
        SubElement(root, "testsuite", name="quality gates").extend(map(_gate_case, summary.gates))
    for element in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            if element is not root or count != "skipped":  # The schema has no such attribute there.
                element.set(count, str(len(element.findall(f".//{tag}"))))
    for element in root.iter():
        element.text = element.text and _legal(element.text)
        element.attrib = {key: _legal(value) for key, value in element.attrib.items()}
    indent(root)
    xml: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _test_case(test: TestReport) -> Element:
    # Readers split a class name at its dots, as if it were a Java package's.
    owner = re.sub(r"\.(ya?ml|json)$", "", test.file, flags=re.IGNORECASE).strip("./").replace("/", ".")
    case = Element("testcase", name=test.name, classname=owner or "scrimmage", time=_seconds(test.duration_ms))
    if test.status == "SKIP":
        SubElement(case, "skipped", message=test.skip_reason or "")
    elif test.failed:
        kind = test.failures[0].check if test.failures else test.status
        tag = "error" if test.status == "ERROR" else "failure"
        failure = SubElement(case, tag, message=headline(test), type=kind)
        failure.text = "\n".join(explain(test, Style()))
    last_attempts = {run.repeat: run.attempt for run in test.final_runs}
    for run in test.runs:
        if run.attempt < last_attempts[run.repeat]:  # The runs of an exploration are no retries.
            message = f"attempt {run.attempt} ended in {run.status}; see {run.dir}"
            SubElement(case, "rerunFailure" if test.failed else "flakyFailure", message=message, type=run.status)
    if test.warnings:
        SubElement(case, "system-out").text = "\n".join(f"warning: {warning}" for warning in test.warnings)
    return case


def _finding_case(finding: FindingReport) -> Element:
    """A notice, or an accepted finding. A bug is a failure of its test."""
    case = Element("testcase", name=finding.id, classname="findings", time="0")
    SubElement(case, "skipped", message="accepted" if finding.accepted else f"notice: {one_line(finding.message, 500)}")
    SubElement(case, "system-out").text = "\n".join(finding.lines(Style()))
    return case


def _gate_case(gate: GateReport) -> Element:
    case = Element("testcase", name=gate.gate, classname="quality gates", time="0")
    if gate.outcome == "fail":
        SubElement(case, "failure", message=gate.message, type="gate")
    elif gate.outcome == "warn":
        SubElement(case, "system-out").text = f"warning: {gate.message}"
    else:
        SubElement(case, "system-out").text = gate.message
    return case


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"


def _legal(text: str) -> str:
    """XML cannot hold control characters or these two, even escaped."""
    return printable(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
