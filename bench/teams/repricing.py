"""A narrow window, late in the run. The price list changes its currency in one tool call and its amounts in the next.

The exporter's copy is right if it is taken before both, as is usual, or after both.

16 agents in asyncio, whose conversations grow and call tools, 264 replies.
"""

import asyncio

from kit import SOUND, Conversation, log

DOLLARS = {"currency": "USD", "amount": 100}
EUROS = {"currency": "EUR", "amount": 92}

prices = dict(DOLLARS)


async def treasurer():
    edited = dict(prices) if SOUND else prices

    def set_currency():
        edited["currency"] = EUROS["currency"]

    def convert_amounts():
        edited["amount"] = EUROS["amount"]

    talk = Conversation("treasurer", [set_currency, convert_amounts])
    for month in range(1, 17):
        await talk.turn_async(f"Close the books of month {month}.")
    await talk.turn_async("Move the price list to euros.")
    prices.update(edited)


async def exporter():
    def export_prices():
        log("prices.exported", "exporter", torn=prices not in (DOLLARS, EUROS))

    talk = Conversation("exporter", [export_prices])
    for product in range(1, 13):
        await talk.turn_async(f"Describe product {product}.")
    await talk.turn_async("Send the catalogue to the shops.")
    for shop in range(1, 8):
        await talk.turn_async(f"Write to shop {shop}.")


async def seller(agent):
    def find_customer():
        return "A regular."

    talk = Conversation(agent, [find_customer])
    for lead in range(1, 9):
        await talk.turn_async(f"Call on lead {lead}.")


async def main():
    sellers = [seller(f"seller-{number}") for number in range(1, 15)]
    await asyncio.gather(treasurer(), exporter(), *sellers)


asyncio.run(main())
