import re


def test_show_marks_the_cited_events_and_goes_back_in_time(mixed):
    run = mixed.tests["self review"]["dir"]
    lines = mixed.scrimmage("show", run, "--agent", "ann").stdout.splitlines()
    assert [(line[0], line[1:].split()[3]) for line in lines[:4]] == [
        (" ", "task.started"),
        (" ", "state.changed"),
        ("→", "task.submitted"),
        ("→", "review.approved"),
    ]
    seq = lines[1].split()[0].removeprefix("#")
    moment = mixed.scrimmage("show", run, "--at", seq, "--json").json
    assert (moment["tasks"]["add"]["state"], moment["agents"]["ann"]["tasks"]) == ("in_progress", ["add"])
    task = {"id": "add", "state": "in_progress", "needs": [], "owner": "ann", "reworks": 0, "rejected": False}
    assert moment["tasks"] == {"add": task}
    assert re.search(r"^ann +active +build +add", mixed.scrimmage("show", run, "--at", seq).stdout, re.MULTILINE)
    beyond = mixed.scrimmage("show", run, "--at", 999)
    assert beyond.code == 2 and "no event 999" in beyond.stderr
