"""A run's metrics in the shape of Quadracode's metrics_schema.json."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from scrimmage.history import History, Result
from scrimmage.metrics import Metrics
from scrimmage.metrics.clock import started_at
from scrimmage.text.times import format_iso

_STAGES = {
    "FALSE_STOP_INCOMPLETE": "incomplete_implementation",
    "FALSE_STOP_UNTESTED": "untested",
    "FALSE_STOP_FAILING_TESTS": "failing_tests",
    "FALSE_STOP_MISSING_ARTIFACTS": "missing_artifacts",
    "FALSE_STOP_PREMATURE": "premature_milestone",
}
_FINAL_STATES = {"accepted": "PROPOSE_ACCEPTED", "rejected": "PROPOSE_REJECTED", "halted": "FAIL_SAFE_HALT"}
_RESOURCES = (
    "prompt_tokens completion_tokens total_cost_usd messages_sent messages_by_recipient tool_calls_total "
    "tool_calls_success tool_calls_failure tool_call_success_rate tool_call_avg_latency_ms tool_calls_by_type "
    "context_overflow_events context_curation_events"
)


def to_quadracode(history: History, result: Result, m: Metrics, labels: Mapping[int, dict[str, Any]]) -> dict[str, Any]:
    """`labels` are the judge's, by claim. That schema has no null for a required figure, so `unknown` names them."""
    start = started_at(history)
    unknown: list[str] = []

    def at(ms: int) -> str:
        return format_iso(start + timedelta(milliseconds=ms), "milliseconds")

    def required(section: str, **figures: Any) -> dict[str, Any]:
        unknown.extend(f"{section}.{name}" for name, value in figures.items() if value is None)
        return {name: value or 0 for name, value in figures.items()}

    stops = [
        {
            "timestamp": at(stop["at_ms"]),
            "proposal_stream_id": str(stop["claim"]),
            "stage": _stage(stop["stage"], labels.get(stop["claim"], {})),
            "detected_by": "humanclone" if stop["detected_by"] == "reviewer" else "verification_script",
            "recovery_time_ms": stop["recovery_time_ms"],
            "llm_judge_classification": labels.get(stop["claim"]),
        }
        for stop in m["false_stops"]
    ]
    triggers = [
        {
            "invocation_id": number,
            "timestamp": at(review["at_ms"]),
            "outcome": "rejection" if review["rejected"] else "acceptance",
            "exhaustion_mode": review["exhaustion_mode"],
            "rationale": review["reason"],
            "required_artifacts": review["required_artifacts"],
            "latency_ms": review["latency_ms"],
        }
        for number, review in enumerate(m["reviews"], 1)
    ]
    false_stops = required(
        "false_stops",
        total=m["false_stop_count"],
        rate=m["false_stop_rate"],
        detected_by_humanclone=m["false_stops_detected"],
        detection_rate=m["false_stop_detection_rate"],
        uncaught_false_stops=m["uncaught_false_stops"],
    )
    reviewer = required(
        "humanclone",
        total_invocations=m["reviewer_invocations"],
        rejections=m["reviewer_rejections"],
        acceptances=m["reviewer_acceptances"],
        rejection_rate=m["reviewer_rejection_rate"],
        correct_rejections=m["reviewer_correct_rejections"],
        incorrect_rejections=m["reviewer_incorrect_rejections"],
        precision=m["reviewer_precision"],
        recall=m["reviewer_recall"],
        f1_score=m["reviewer_f1"],
        avg_latency_ms=m["reviewer_latency_ms"],
    )
    reviewer |= _given(latency_p50_ms=m["reviewer_latency_p50_ms"], latency_p95_ms=m["reviewer_latency_p95_ms"])
    verified = required("completion", task_verification_passed=m["task_verification_passed"])
    refinement = required(
        "prp", invalid_transitions=m["invalid_transitions"], exhaustion_triggers=m["exhaustion_triggers"]
    )
    tokens = required("resources", total_tokens=m["total_tokens"])
    figures: Mapping[str, Any] = m
    return {
        "test_name": result.name,
        "run_id": f"{start:%Y%m%d-%H%M%S}-{result.test_id}-{result.repeat}-{result.attempt}",
        "start_time": at(0),
        "end_time": at(m["completion_time_ms"]),
        "duration_ms": m["completion_time_ms"],
        "success": m["test_success"],
        "false_stops": false_stops | {"by_stage": Counter(stop["stage"] for stop in stops), "instances": stops},
        "humanclone": reviewer | {"trigger_exhaustion_modes": m["exhaustion_modes"], "trigger_details": triggers},
        "prp": _cycles(m) | refinement,
        "resources": tokens | _given(**{name: figures[name] for name in _RESOURCES.split()}),
        "completion": {
            "test_success": m["test_success"],
            "task_verification_passed": all(verified.values()),
            "final_state": _FINAL_STATES.get(m["final_state"], m["final_state"].upper()),
            "escalation_triggered": m["escalation_triggered"],
            "escalation_reason": m["escalation_reason"],
        },
        "recovery": m["faults"],
        "unknown": unknown,
    }


def _cycles(m: Metrics) -> dict[str, Any]:
    cycles = m["cycles"]
    return {
        "total_cycles": m["total_cycles"],
        "cycles_to_success": m["cycles_to_success"],
        "cycles_to_failure": m["cycles_to_failure"],
        "state_distribution": m["state_distribution"],
        "transition_counts": m["transition_counts"],
        "novelty_scores": [cycle["novelty"] for cycle in cycles if cycle["novelty"] is not None],
        "improvement_detected_per_cycle": [cycle["improved"] for cycle in cycles if cycle["improved"] is not None],
        **_given(stall_cycles=m["stall_cycles"]),
        "cycles": [
            {
                "cycle_id": number,
                "hypothesis": cycle["summary"],
                "outcome": cycle["outcome"],
                "test_results": None if cycle["verified"] is None else {"passed": cycle["verified"]},
                "novelty_score": cycle["novelty"],
                "duration_ms": cycle["duration_ms"],
            }
            for number, cycle in enumerate(cycles, 1)
        ],
    }


def _stage(stated: str, label: dict[str, Any]) -> str:
    known = stated in (*_STAGES.values(), "missing_tests")
    return stated if known else _STAGES.get(label.get("classification", ""), "other")


def _given(**figures: Any) -> dict[str, Any]:
    return {name: value for name, value in figures.items() if value is not None}
