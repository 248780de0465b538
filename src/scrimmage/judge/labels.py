"""What the judge said about one run, as stored beside it."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from scrimmage.errors import UsageError
from scrimmage.history import RunFolder, check_format

LABELS_FORMAT = 1
UNAVAILABLE = "UNAVAILABLE"


class Label(Struct, frozen=True, kw_only=True):
    event: int
    """The `seq` of the claim or the review."""
    classification: str
    confidence: float | None = None
    reasoning: str = ""
    missing_evidence: list[str] = []
    agrees_with_verify: bool | None = None


class Labels(Struct, frozen=True, kw_only=True):
    format: int = LABELS_FORMAT
    model: str
    claims: list[Label]
    reviews: list[Label]


def labels_file(folder: RunFolder) -> Path:
    return folder.path / "judge.json"


def stored_claim_labels(folder: RunFolder) -> dict[int, dict[str, Any]]:
    file = labels_file(folder)
    try:
        data = msgspec.json.decode(file.read_bytes(), type=dict[str, Any])
        check_format(data.get("format"), LABELS_FORMAT, file)
        return {label.event: msgspec.to_builtins(label) for label in msgspec.convert(data, Labels).claims}
    except FileNotFoundError:
        return {}
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"cannot read {file}: {error}") from None
