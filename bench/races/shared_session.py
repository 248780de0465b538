"""Two asyncio tasks keep the current customer in one shared place."""

import asyncio

from kit import FIXED, ask_async, check

shared = {}


async def serve(customer, turns):
    for turn in range(turns):
        await ask_async("support", f"read {customer}'s mail {turn}")
    session = {} if FIXED else shared
    session["customer"] = customer
    await ask_async("support", f"draft a reply to {customer}")
    return session["customer"] == customer


async def main():
    check(all(await asyncio.gather(serve("Ada", 1), serve("Bo", 5))), "a reply went to the wrong customer")


asyncio.run(main())
