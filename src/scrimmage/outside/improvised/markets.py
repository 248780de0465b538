"""Share prices, in Yahoo Finance's shapes."""

from typing import Any

_DAY = 24 * 3600
_MOST_DAYS = 2000
_USUAL_END = 1_700_000_000
_PRICE = 100.0


def chart(topic: str, fields: dict[str, Any]) -> dict[str, Any]:
    """A price for each day that is asked for."""
    end = _moment(fields.get("period2")) or _USUAL_END
    start = max(_moment(fields.get("period1")) or end - 30 * _DAY, end - _MOST_DAYS * _DAY)
    days = list(range(start - start % _DAY + _DAY // 2, end, _DAY))
    prices = [_PRICE + day // _DAY % 7 for day in days]
    quote = dict.fromkeys(("open", "high", "low", "close"), prices) | {"volume": [1000] * len(days)}
    hours = {"timezone": "UTC", "start": end - _DAY, "end": end, "gmtoffset": 0}
    meta = {
        "currency": "USD",
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": "UTC",
        "regularMarketPrice": _PRICE,
        "priceHint": 2,
        "currentTradingPeriod": dict.fromkeys(("pre", "regular", "post"), hours),
        "validRanges": ["1d", "5d", "1mo", "3mo", "6mo", "1y", "2y", "5y", "10y", "ytd", "max"],
    }
    indicators = {"quote": [quote], "adjclose": [{"adjclose": prices}]}
    return {"chart": {"result": [{"meta": meta, "timestamp": days, "indicators": indicators}], "error": None}}


def quote(topic: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Under the keys of all the calls that together describe a company."""
    symbol = fields.get("symbols") or fields.get("symbol") or topic.rpartition(" ")[2]
    found = {"symbol": symbol, "longName": symbol, "regularMarketPrice": _PRICE, "currentPrice": _PRICE}
    listed = {key: {"result": [found], "error": None} for key in ("quoteResponse", "quoteSummary")}
    return listed | {"timeseries": {"result": [{}], "error": None}}


def _moment(value: Any) -> int | None:
    return int(value) if str(value).isdecimal() else None
