"""A straggler. The chair takes the first 15 of 19 votes, and ships the last proposal unheard by the one with a veto.

20 agents in asyncio, 285 replies.
"""

import asyncio

from kit import SOUND, chat_async, log, user

VOTERS = ["security", *(f"voter-{number}" for number in range(1, 19))]
QUORUM = 15
PROPOSALS = 5


async def vote(agent, proposal):
    if agent != "security":
        await chat_async(agent, [user(f"read proposal {proposal}")])
    await chat_async(agent, [user(f"weigh proposal {proposal}")])
    await chat_async(agent, [user(f"vote on proposal {proposal}")])
    return agent


def is_decided(heard):
    if SOUND and "security" not in heard:
        return False
    return len(heard) >= QUORUM


async def chair():
    for proposal in range(1, PROPOSALS + 1):
        await chat_async("chair", [user(f"draft proposal {proposal}")])
        votes = [asyncio.create_task(vote(agent, proposal)) for agent in VOTERS]
        heard = set()
        for next_vote in asyncio.as_completed(votes):
            heard.add(await next_vote)
            if is_decided(heard):
                break
        if proposal == PROPOSALS:
            log("shipped", "chair", vetted="security" in heard)
        await asyncio.gather(*votes)


asyncio.run(chair())
