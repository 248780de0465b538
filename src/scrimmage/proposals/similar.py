"""Links proposals that are close in meaning, with a small embedding model."""

import re
import sqlite3
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.proposals.database import link, transaction
from scrimmage.proposals.flags import Flag, name_of, summary_of

MODEL = "Xenova/all-MiniLM-L6-v2"
THRESHOLD = 0.5
"""The least cosine that makes a link. `bench/similar.py` shows what others would do."""
MOST_LINKS = 5
"""For each new proposal. A person reads no more, and look-alikes would otherwise make links by the square."""

Embed = Callable[[str], Any]
"""From text to a NumPy vector of length 1."""


class Unavailable(Exception):
    """Why proposals cannot be linked."""


def link_similar(path: Path) -> None:
    """Compares every proposal that has not been compared, so linking catches up once the model is there."""
    if not all(find_spec(name) for name in ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")):
        raise Unavailable("it needs the similar extra: pip install 'scrimmage[similar]'")
    with transaction(path, write=False) as db:
        comparable = "SELECT type FROM proposals GROUP BY type HAVING count(DISTINCT subject) > 1"
        waiting = db.execute(f"SELECT * FROM proposals WHERE vector IS NULL AND type IN ({comparable})").fetchall()
    if waiting:
        embed = load_model()  # Outside the transaction, since a download would keep other analysers waiting.
        vectors = {row["id"]: embed(meaning_of(msgspec.json.decode(row["flag"]))) for row in waiting}
        with transaction(path, write=True) as db:
            for type in dict.fromkeys(row["type"] for row in waiting):
                _compare(db, type, vectors)


def meaning_of(flag: Flag) -> str:
    """The text to embed. Automatic flags all have one summary, which would make them all look alike."""
    words = re.sub(r"[_\-]+|(?<=[a-z])(?=[A-Z])", " ", name_of(flag))
    return words if flag.get("automatic") else f"{words}: {summary_of(flag)}"


@cache
def load_model() -> Embed:
    import numpy
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    try:
        tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        session = onnxruntime.InferenceSession(_fetch("onnx/model_quantized.onnx"), providers=["CPUExecutionProvider"])
    except Exception as error:  # The three libraries share no narrower class.
        reason = str(error).partition("\n")[0]
        raise Unavailable(f"{MODEL} could not be loaded from Hugging Face: {reason}") from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)

    def embed(text: str) -> Any:
        # One text at a time: a quantised model's answer depends on what else is in the batch.
        ids = numpy.array([tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        return mean / numpy.linalg.norm(mean)

    return embed


def _fetch(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name)
    return cached if isinstance(cached, str) else str(hf_hub_download(MODEL, name))


def _compare(db: sqlite3.Connection, type: str, vectors: dict[str, Any]) -> None:
    import numpy

    stored = db.execute("SELECT id, subject, vector FROM proposals WHERE type = ? ORDER BY number", (type,)).fetchall()
    done = [row for row in stored if row["vector"]]
    new = [row for row in stored if not row["vector"] and row["id"] in vectors]
    rows = done + new
    known = [numpy.frombuffer(row["vector"], "<f4") for row in done]
    matrix = numpy.array(known + [vectors[row["id"]] for row in new], "<f4")
    for place, row in enumerate(new, len(done)):
        cosines = matrix[:place] @ matrix[place]
        for other in numpy.argsort(-cosines, kind="stable")[:MOST_LINKS]:
            if cosines[other] >= THRESHOLD and rows[other]["subject"] != row["subject"]:
                link(db, row["id"], rows[other]["id"], "similar", f"Similar to {{id}} (cosine {cosines[other]:.2f}).")
        db.execute("UPDATE proposals SET vector = ? WHERE id = ?", (matrix[place].tobytes(), row["id"]))
