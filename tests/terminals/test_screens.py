from scrimmage.history import History
from scrimmage.terminals.screens import DIM, RED, Screens
from tests.support.checkout import checkout


def test_a_terminal_shows_its_agents_calls_and_what_came_of_them(tmp_path):
    screens = Screens([])
    calls = [event for event in History.load(checkout(tmp_path).folder) if event.source == "outside"]
    shown = [(agent, text.removesuffix("\x1b[0m\n")) for event in calls for agent, text in screens.show(event)]
    assert shown == [
        ("buyer", f"\x1b[{DIM}m  → POST pay.test/charges"),
        (
            "buyer",
            f"\x1b[{RED}m  ← POST pay.test/charges: it happened, and the team never heard so (fault: lost_reply)",
        ),
        ("buyer", f"\x1b[{DIM}m  → POST pay.test/charges"),
        ("buyer", f"\x1b[{DIM}m  ← POST pay.test/charges: 201"),
        ("scout", f"\x1b[{DIM}m  → files/read_file"),
        ("scout", f"\x1b[{DIM}m  ← files/read_file: result"),
    ]
