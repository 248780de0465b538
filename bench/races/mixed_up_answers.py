"""One agent asks three questions at once, and files the answers in the order in which they come."""

import asyncio

from kit import FIXED, ask_async, check

CITIES = ["Lima", "Oslo", "Pune"]


async def main():
    finished = []

    async def research(turns, city):
        for turn in range(turns):
            await ask_async("researcher", f"look into {city}, part {turn}")
        finished.append(answer := await ask_async("researcher", f"say {city}"))
        return answer

    answers = await asyncio.gather(*(research(3 * place, city) for place, city in enumerate(CITIES)))
    check((answers if FIXED else finished) == CITIES, "an answer was filed under the wrong city")


asyncio.run(main())
