"""The figures of one run, as a pure function of its history. docs/reference/metrics.md defines each."""

from scrimmage.metrics.measure import FIGURES, METRICS_FORMAT, Metrics, measure

__all__ = ["FIGURES", "METRICS_FORMAT", "Metrics", "measure"]
