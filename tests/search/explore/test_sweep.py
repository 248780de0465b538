"""Which faults `explore` tries, in which order, and what it makes of a team that does not get over them."""

import pytest
import yaml

from scrimmage.history import History
from tests.support.races import scenario, team

EVENTS = [{"file": "events.jsonl"}]
PATIENT = """
    import time
    def patiently(agent, text, tries=3):
        for _ in range(tries):
            try:
                return ask(agent, text)
            except ModelError as error:
                time.sleep(error.retry_after)
        raise ModelError("gave up")
"""
FALLBACK = (
    PATIENT
    + """
    def careless():
        try:
            ask("writer", "write the ending")
        except ModelError:
            try:
                ask("writer", "write anything at all")
            except ModelError:
                check(FIXED, "nothing was written")
    in_threads(*(lambda n=n: [patiently(f"reader-{n}", f"read page {page}") for page in range(5)] for n in range(3)))
    careless()
"""
)
TEMPERS = (
    PATIENT
    + """
    def outage(agent):
        try:
            patiently(agent, "work")
        except ModelError:
            return True
    outage("stoic")
    check(not outage("honest"), "the model is down")
    if not outage("sly"):
        print("the report")
    if outage("stuck"):
        log("gave.up"), think("stuck-again", 99)
"""
)


def explore(project, code, *flags, **keys):
    team(project, "t", code)
    outcome = project.scrimmage("explore", scenario(project, {"t": {}}, **keys), "--json", "--out", "out", *flags)
    return outcome, outcome.json["exploration"]["t-t"]


def faults_of(project, run):
    return History.load(project.path / f"out/t-t.run-{run}").info.get("faults", [])


def test_a_second_fault_goes_to_the_path_that_the_first_opened(project):
    outcome, told = explore(project, FALLBACK, "--max-faults", 2, "--runs", 14, "-j", 1)
    first, second, ending = told["story"]
    assert "write the ending" in first and "write anything at all" in second, outcome
    assert ("nothing was written" in ending, told["reproduced"]) == (True, True)
    regression = project.path / told["regression"]
    assert list(project.run(regression).broken) == ["exit_code"]
    fixed = project.write("out/fixed.yaml", regression.read_text().replace("PYTHONPATH:", "TWIN: fixed, PYTHONPATH:"))
    assert project.run(fixed).code == 0


def test_a_side_effect_is_tried_first_and_then_each_kind_of_call_and_each_agent(project):
    code = (
        PATIENT
        + """
    for n in range(2):
        for page in range(9):
            patiently(f"reader-{n}", f"read page {page}")
    patiently("clerk", "take the order"), log("card.charged"), patiently("clerk", "take the order again")
    """
    )
    _, told = explore(project, code, "--faults", "--runs", 6, "-j", 1, events=EVENTS)
    faults = [fault for run in range(1, 7) for fault in faults_of(project, run)]
    aims = [(fault["agent"], fault["call"]) for fault in faults]
    assert aims[0] == ("clerk", 2)
    assert ("clerk", 1) in aims and {agent for agent, _ in aims} == {"clerk", "reader-0", "reader-1"}
    assert told["faults"] == {"tried": len(aims), "of": 60}


@pytest.mark.parametrize(("rules", "waits"), [([], ["0.0", "0.0"]), (["backs_off"], ["0.0", "1.0"])])
def test_an_error_asks_for_a_wait_only_where_the_wait_is_judged(project, rules, waits):
    code = PATIENT.replace("time.sleep(", "print(error.retry_after), time.sleep(") + "\n    patiently('a', 'work')"
    outcome, _ = explore(project, code, "--fault-kind", "http", "--runs", 3, rules=rules)
    printed = [History.load(project.path / run["dir"]).output().strip() for run in outcome.test["runs"]]
    assert (outcome.code, sorted(filter(None, printed))) == (0, waits), outcome


@pytest.fixture(scope="module")
def deep(shared):
    flags = ("--deep-faults", "--may-fail-loudly", "--keep-going", "--runs", 11, "-j", 1)
    return explore(shared, TEMPERS, *flags, expected={"stdout": "the report"}, max_requests=9)


def test_the_table_says_what_came_of_each_fault_for_each_agent(deep):
    outcome, told = deep
    cells = {cell.pop("agent"): cell for cell in told["fault_table"] if cell.pop("fault") == "lasting 500"}
    assert {agent: [name for name, runs in cell.items() if runs] for agent, cell in cells.items()} == {
        "stoic": ["recovered"],
        "honest": ["failed_loudly"],
        "sly": ["wrong_result"],
        "stuck": ["hung"],
    }, outcome


def test_a_loud_failure_is_accepted_and_the_others_are_found(shared, deep):
    outcome, told = deep
    findings = {finding["check"]: finding for finding in told["findings"]}
    assert (outcome.code, set(findings)) == (1, {"stdout", "max_requests"})
    assert findings["stdout"]["story"][0].startswith("sly's request 1 was refused with a 500, and so on for 2 more")
    regression = shared.path / findings["stdout"]["regression"]
    assert yaml.safe_load(regression.read_text())["may_fail_loudly"]
    assert list(shared.run(regression).broken) == ["stdout"]
    team(shared, "t", TEMPERS.replace('if not outage("sly"):', 'if patiently("sly", "work"):'))
    assert shared.run(regression).code == 0


def test_without_that_leave_a_loud_failure_is_a_finding_with_a_hint_and_a_table(project):
    team(project, "t", PATIENT + "\n    patiently('a', 'work')")
    outcome = project.scrimmage("explore", scenario(project, {"t": {}}), "--deep-faults", "-j", 1)
    assert outcome.code == 1, outcome
    for text in ("add --may-fail-loudly", "lasting 500", "  loud\n"):
        assert text in outcome.stdout


def test_it_says_when_a_fault_changed_the_output_and_no_check_saw_that(project):
    outcome, told = explore(project, "print(ask('a', 'work'))", "--fault-kind", "empty")
    assert outcome.code == 0
    assert "1 run passed under a fault and printed something else" in " ".join(told["covered"])


def test_giving_up_excuses_unfinished_work_under_a_fault_and_nothing_else(project):
    team(project, "t", "log('paid'), os.environ.get('TWICE') and log('paid'), ask('a', 'work'), sys.exit(3)")
    fault = {"team": "t", "faults": [{"do": "http"}]}
    cases = {"gives up": fault, "pays twice": fault | {"env": {"TWICE": "yes"}}, "no fault": {"team": "t"}}
    rules = [{"at_most_once": {"event": "paid"}}, {"eventually": {"event": "shipped"}}]
    outcome = project.run(scenario(project, cases, may_fail_loudly=True, strict=True, events=EVENTS, rules=rules))
    broken = {case: {failure["check"] for failure in outcome.tests[case]["failures"]} for case in cases}
    assert broken["gives up"] == set() and "gave up under a fault" in outcome.tests["gives up"]["warnings"][0], outcome
    assert broken["pays twice"] == {"at_most_once"}
    assert broken["no fault"] >= {"exit_code", "eventually"}
    assert project.scrimmage("check", outcome.dir("gives up")).code == 0
