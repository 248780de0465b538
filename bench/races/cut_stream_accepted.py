"""A streamed reply counts as complete when the stream ends, however it ended."""

from kit import FIXED, ModelError, check, exchange


def draft(section):
    while True:
        try:
            stream = exchange("writer", f"write the {section}", stream=True)
        except ModelError:
            continue
        if "[DONE]" in stream or not FIXED:
            return stream


sections = [draft(section) for section in ("summary", "findings", "advice")]
check(all('"stop"' in section for section in sections), "a section was published unfinished")
