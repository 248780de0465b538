"""What users write, read into strict frozen types, with errors that point at the line.

The wanted type directs the reading of each YAML scalar. That is why `no` and `1.10` stay text where text is meant.
"""

from scrimmage.spec.base import Context, Invalid, Named, Parse, Problems, Spec, Tagged, did_you_mean, nearest
from scrimmage.spec.nodes import Map, Node, Scalar, Seq, is_null, items_of, parse_file, parse_text, to_data, to_node
from scrimmage.spec.problems import Mark, Problem, SpecError
from scrimmage.spec.reader import Reader, read
from scrimmage.spec.values import AgentName, Count, Duration, InputPath, Limit, PythonName, Regex, TaskName, seconds
from scrimmage.spec.writer import dump, to_yaml

__all__ = [
    "AgentName",
    "Context",
    "Count",
    "Duration",
    "InputPath",
    "Invalid",
    "Limit",
    "Map",
    "Mark",
    "Named",
    "Node",
    "Parse",
    "Problem",
    "Problems",
    "PythonName",
    "Reader",
    "Regex",
    "Scalar",
    "Seq",
    "Spec",
    "SpecError",
    "Tagged",
    "TaskName",
    "did_you_mean",
    "dump",
    "is_null",
    "items_of",
    "nearest",
    "parse_file",
    "parse_text",
    "read",
    "seconds",
    "to_data",
    "to_node",
    "to_yaml",
]
