"""The verdict of `reaches`, and its words."""

from collections.abc import Iterator

from scrimmage.history import History, Verdict
from scrimmage.history.flow.links import stops
from scrimmage.history.flow.places import STDOUT, Place
from scrimmage.history.flow.reach import Arrival, arrivals, direct_replies
from scrimmage.history.flow.user import USER, told_by_the_user, users_lines
from scrimmage.history.matching import named
from scrimmage.history.messages import reply_of, words_of
from scrimmage.history.views import ModelCall, run_info
from scrimmage.text.likeness import instead
from scrimmage.text.words import listing, quoted


def judge_reach(history: History, senders: list[str], targets: list[Place], directly: bool, replies: int) -> Verdict:
    pairs = [(sender, target) for sender in senders for target in targets]
    verdicts = [one for sender, target in pairs for one in _judge(history, sender, target, directly)]
    if not verdicts and replies > 1:
        verdicts = [one for sender, target in pairs for one in _too_few(history, sender, target, replies)]
    failures = [verdict for verdict in verdicts if verdict.outcome == "fail"]
    return next(iter(failures or verdicts), Verdict.passed())


def _judge(history: History, sender: str, target: Place, directly: bool) -> Iterator[Verdict]:
    """With globs, each agent that fits one side needs a partner on the other."""
    origin = Place("agent", sender)
    sources = _fitting(history, origin)
    places = _fitting(history, target)
    if sender == USER and not sources:
        yield from _from_the_user(history, places, directly) if places else [_absent(history, target)]
        return
    if not sources or not places:
        yield _absent(history, target if sources else origin)
        return
    pairs = [(source, place) for source in sources for place in places if source != place or origin == target == place]
    if not pairs:
        yield Verdict.failed(f"only {places[0]} fits both {sender} and {target}")
    for side in (0, 1):
        for one in dict.fromkeys(pair[side] for pair in pairs):
            own = [pair for pair in pairs if pair[side] == one]
            if not any(place in arrivals(history, source.name, directly, False) for source, place in own):
                verdicts = [_missed(history, source.name, place, directly) for source, place in own]
                yield max(verdicts, key=lambda verdict: verdict.outcome == "unknown")


def _from_the_user(history: History, places: list[Place], directly: bool) -> Iterator[Verdict]:
    lines = users_lines(history)
    if not lines:
        yield Verdict.unknown("no step gave the team words of a user; add `stdin`, `type` or `http`")
        return
    told = told_by_the_user(history)
    reached = {Place("agent", agent) for agent in told}
    if not directly:
        reached.update(place for agent in told for place in arrivals(history, agent, False, False))
    for place in places:
        if place not in reached:
            message = f"the user's words did not reach {place}; {quoted(lines[-1])} got to {listing(told) or 'nobody'}"
            yield Verdict.failed(message, *(call.event for call in _calls_at(history, place)[-1:]))


def _too_few(history: History, sender: str, target: Place, wanted: int) -> Iterator[Verdict]:
    sources = _fitting(history, Place("agent", sender))
    places = _fitting(history, target)
    got = {
        reply for source in sources for place in places for reply in direct_replies(history).get((source, place), ())
    }
    if len(got) < wanted:
        lost = [stop.call for number, stop in enumerate(stops(history)) if stop.place in sources and number not in got]
        events = [call.answer for call in lost if call and call.answer]
        yield Verdict.failed(f"only {len(got)} of the replies of {sender} reached {target}, and not {wanted}", *events)


def _fitting(history: History, wanted: Place) -> list[Place]:
    places = dict.fromkeys(stop.place for stop in stops(history))
    return [place for place in places if place.kind == wanted.kind and named(wanted.name, place.name)]


def _absent(history: History, wanted: Place) -> Verdict:
    others = [place.name for place in _fitting(history, Place(wanted.kind, "*"))]
    if wanted.kind == "file":
        return Verdict.failed(f"the team wrote no text to {wanted}{instead(wanted.name, others, 'it wrote')}")
    if wanted.kind == "outside":
        if "http" not in (run_info(history).watched or ()):
            return Verdict.unknown("no HTTP call is seen without `outside`; add it")
        return Verdict.failed(f"the team sent nothing to {wanted}{instead(wanted.name, others, 'it sent to')}")
    if not others and run_info(history).mode == "direct":
        return Verdict.unknown(
            "with `models: direct`, no request comes through the gateway, so no work can be followed"
        )
    if not others:
        return Verdict.unknown("nobody asked a model anything")
    hint = instead(wanted.name, [*others, "stdout"] if wanted.name in ("output", "Stdout", "STDOUT") else others)
    if "." in wanted.name and not hint.startswith("; did"):
        hint = f"; for a file, write {{file: {wanted}}}"
    if others == ["main"]:
        hint = "; every request was taken for main, so name the team under `agents`"
    return Verdict.failed(f"{wanted} never asked a model{hint}")


def _missed(history: History, agent: str, place: Place, directly: bool) -> Verdict:
    if doubtful := arrivals(history, agent, directly, True).get(place):
        return _in_doubt(history, agent, doubtful)
    calls = _calls_at(history, Place("agent", agent))
    replies = [call.answer for call in calls if call.answer and call.reply]
    if not replies:
        return Verdict.failed(f"{agent} got no reply from its model, so it had no work for {place}", calls[-1].event)
    if place == STDOUT and run_info(history).mode == "import":
        return Verdict.unknown("a trace does not hold what the team printed")
    said = [words for call in calls if (words := words_of(reply_of(history, call))).strip()]
    requests = [call.event for call in _calls_at(history, place)]
    if not any(map(str.isalnum, "".join(said))):
        return Verdict.unknown(f"the replies of {agent} hold no words to follow; give it a reply with text", *replies)
    if requests and not any(call.request.messages for call in _calls_at(history, place)):
        return Verdict.unknown(f"the history does not hold the prompts of {place}", *requests)
    reached = [str(other) for other in arrivals(history, agent, False, False) if other != Place("agent", agent)]
    message = f"the work of {agent} did not reach {place}"
    if place in arrivals(history, agent, False, False):
        reached = [str(other) for other in arrivals(history, agent, True, False) if other != Place("agent", agent)]
        message = f"the work of {agent} reached {place} only by way of other agents"
    elif requests and requests[-1].seq < replies[0].seq:
        message += f", which made its last request before {agent} had a reply"
    message += f"; {quoted(said[-1])} got to {listing(reached)}" if reached else f"; {quoted(said[-1])} got nowhere"
    return Verdict.failed(message, replies[-1], *requests[-1:])


def _in_doubt(history: History, agent: str, arrival: Arrival) -> Verdict:
    link = arrival.link
    source = stops(history)[link.reply]
    sayer = source.place
    words = quoted(link.words)
    if link.doubt in ("shared", "repeated"):
        why = f"{sayer} and {link.rival} both said {words}; give them different replies"
    elif link.doubt == "old":
        why = f"{words} was in a prompt before {sayer} said it; give {sayer} a reply in words of its own"
    else:
        why = f"{words} may be the program's own wording; give {sayer} a longer reply, in words of its own"
    events = [source.call.answer if source.call else None, arrival.stop.call.event if arrival.stop.call else None]
    message = f"the work of {agent} may have reached {arrival.stop.place}, but {why}"
    return Verdict.unknown(message, *filter(None, events))


def _calls_at(history: History, place: Place) -> list[ModelCall]:
    return [stop.call for stop in stops(history) if stop.place == place and stop.call]
