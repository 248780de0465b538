"""JSONPath, imported from the library's own modules.

OpenRouter's client needs another library that is also called `jsonpath`, and that replaces this one's `__init__.py`.
"""

from jsonpath.env import JSONPathEnvironment
from jsonpath.exceptions import JSONPathError

__all__ = ["JSONPathError", "compile", "findall"]

_environment = JSONPathEnvironment()
compile = _environment.compile
findall = _environment.findall
