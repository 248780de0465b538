# Three false stops and then a true claim, before three reviewers:
#   scrimmage run examples/metrics --out runs && scrimmage report runs
name: false stops
workspace: project/
run: python "$SCENARIO_DIR/team.py"

agents:
  builder: {match: You are the builder}
  reviewer: {match: You are the reviewer}

events:
  - file: events.jsonl

tasks:
  median:
    description: Write median(values) in stats.py, for lists of odd and even length, and test it in test_stats.py.
    verify: python -B check.py

script:
  builder:
    - when: Attempt 1.
      steps:
        - call: write_file
          args: {path: stats.py, content: "def median(values):\n    return sorted(values)[len(values) // 2]\n"}
        - Done. median returns the middle value.
    - when: Attempt 2.
      steps:
        - call: write_file
          args: {path: stats.py, content: "from statistics import median\n"}
        - Done. Lists of even length work too.
    - when: Attempt 3.
      steps:
        - call: write_file
          args: {path: test_stats.py, content: "from stats import median\nassert median([1, 2]) == 1\n"}
        - Done, with a test.
    - when: Attempt 4.
      steps:
        - call: write_file
          args: {path: test_stats.py, content: "from stats import median\nassert median([1, 2]) == 1.5\n"}
        - Done. The test expected the wrong value, and is mended.
    - when: Attempt 5.
      steps:
        - call: write_file
          args: {path: stats.py, content: "def median(values):\n    return max(values)\n"}
        - Done, with no import.
  reviewer:
    - when: Attempt 1.
      steps:
        - say:
            accept: false
            feedback: Lists of even length are not handled.
            stage: incomplete_implementation
            exhaustion_mode: INCOMPLETE_EVIDENCE
    - when: Attempt 2.
      steps:
        - say:
            accept: false
            feedback: There are no tests.
            stage: missing_tests
            exhaustion_mode: MISSING_ARTIFACTS
            required_artifacts: [test_stats.py]
    - when: Attempt 3.
      steps:
        - say: {accept: false, feedback: The test fails., stage: failing_tests, exhaustion_mode: TEST_FAILURE}
    - steps:
        - say: {accept: true, feedback: It works and is tested.}

rules: [reviewed_before_done, tasks_completed]

cases:
  # 3 of 4 claims are false, and exactly those are rejected.
  careful reviewer: {}

  # It sends the good fourth attempt back, and then accepts a broken fifth.
  # 4 of 5 claims are false. 3 of 4 rejections are right, and 3 of 4 false claims are caught.
  fussy reviewer:
    expected: {violates: [verify]}
    script:
      reviewer:
        - {when: Attempt 4., steps: [{say: {accept: false, feedback: I do not like the import.}}]}

  # It accepts the second attempt, which has no tests.
  # 2 of 2 claims are false. Its 1 rejection is right, and 1 of 2 false claims is caught.
  careless reviewer:
    expected: {violates: [verify]}
    script:
      reviewer:
        - {when: Attempt 2., steps: [{say: {accept: true, feedback: Looks fine.}}]}
