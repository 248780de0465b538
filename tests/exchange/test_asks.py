"""A request is known by the sentences that tell it from the others."""

import pytest

from scrimmage.exchange.asks import alike, says, sentences, tell_apart

RULES = "You work on the billing code. Follow the house style, keep changes small, and never touch production data."
TASKS = ["prepare the schema", "do the insert", "say hello"]


@pytest.mark.parametrize(
    "template",
    [
        RULES * 50 + "\nTask: {task}",
        "{task}. " + RULES,
        "You are {agent}. " + RULES + " Task: {task}. " + RULES,
        "keep every change small and " * 9 + "{task}",
        "请遵守公司的代码规范。" * 20 + "{task}",
    ],
    ids=["after", "before", "between", "one sentence", "no spaces"],
)
def test_a_name_fits_no_other_request_of_its_agent(template):
    requests = [(agent, sentences(template.format(agent=agent, task=task))) for agent in "ab" for task in TASKS]
    for (agent, own), asks in tell_apart(requests).items():
        assert [said for other, said in requests if other == agent and says(asks, said)] == [own]
        assert any(task in asks for task in TASKS)


def test_a_request_with_no_sentence_of_its_own_is_named_by_two():
    requests = [("a", sentences(f"{phase}: step {step}")) for phase in ("Design", "Code") for step in (1, 2, 3)]
    assert tell_apart(requests)[requests[0]] == "Design: … step 1"


def test_a_word_more_in_a_long_sentence_leaves_it_alike():
    text = "Read all the tickets that came in since the last release and sort them by how urgent they seem"
    [asks] = tell_apart([("a", sentences(text))]).values()
    assert alike(asks, sentences(text.replace("all the", "all the open")))
    assert not alike(asks, sentences("Read all the tickets."))
