"""Every HTTP client loads some hundred certificates as it is made, though the gateway needs none.

In a warm run, that waits until the context is first used.
"""

from __future__ import annotations

import os
import sys
from _thread import RLock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_BUNDLES = ("/cacert.pem", "/cert.pem", "/ca-certificates.crt", "/ca-bundle.crt")
_USES = ("_wrap_socket", "_wrap_bio", "get_ca_certs", "cert_store_stats")
_DUE = "_certificates_due"


def defer(context: Any, is_installed: Callable[[str], bool]) -> None:
    """`context` is the class. A file that is not certifi's or the system's is loaded at once: it may be faulty."""
    load = context.load_verify_locations
    lock = RLock()

    def is_bundle(file: object) -> bool:
        if not isinstance(file, str) or not file.endswith(_BUNDLES) or not os.path.isfile(file):
            return False
        return file.startswith(("/etc/", "/usr/", sys.base_prefix)) or is_installed(file)

    def load_verify_locations(self: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if is_bundle(cafile) and cadata is None and (capath is None or os.path.isdir(capath)):
            vars(self).setdefault(_DUE, []).append((cafile, capath))
        else:
            load(self, cafile, capath, cadata)

    def after_loading(use: Callable[..., Any]) -> Callable[..., Any]:
        def used(self: Any, *arguments: Any, **options: Any) -> Any:
            with lock:
                for places in vars(self).pop(_DUE, ()):
                    load(self, *places)
            return use(self, *arguments, **options)

        return used

    context.load_verify_locations = load_verify_locations
    for name in _USES:
        setattr(context, name, after_loading(getattr(context, name)))
