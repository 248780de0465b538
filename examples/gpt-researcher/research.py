"""Has gpt-researcher look into the question on the command line, and prints its report."""

import asyncio
import sys

from gpt_researcher import GPTResearcher


async def main():
    researcher = GPTResearcher(query=sys.argv[1])
    await researcher.conduct_research()
    print(await researcher.write_report())


asyncio.run(main())
