"""A `write` step that cannot be taken says why."""


def test_a_write_that_cannot_be_taken_names_the_cause(project):
    project.write("seed/a", "")
    text = """
        expected: {}
        cases:
          no source: {steps: [{write: {path: a, source: absent}}]}
          into itself: {steps: [{write: {path: "${SCENARIO_DIR}/seed/inner", source: seed}}]}
          encoding: {steps: [{write: {path: a, content: "€", encoding: latin-1}}]}
    """
    said = [test["failures"][0]["message"] for test in project.run(text).tests.values()]
    assert "absent" in said[0] and "into itself" in said[1] and "cannot be written in latin-1" in said[2]


def test_a_write_that_makes_no_sense_is_refused(project):
    file = project.write("a.yaml", "{expected: {}, steps: [{write: {path: a, source: b, content: c, encoding: hex}}]}")
    refused = project.scrimmage("validate", file).stderr
    assert "a source is copied as it is" in refused and 'no encoding is called "hex"' in refused
