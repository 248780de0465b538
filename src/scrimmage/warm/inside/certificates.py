"""Every HTTP client loads certifi's certificates as it is made, though the gateway needs none. In a warm run, that
waits until the context is first used.
"""

from __future__ import annotations

import os
from _thread import RLock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_USES = ("_wrap_socket", "_wrap_bio", "get_ca_certs", "cert_store_stats")
_DUE = "_certificates_due"


def defer(context: Any, is_installed: Callable[[str], bool]) -> None:
    """`context` is the class. Another file is loaded at once, since it may be faulty, or be gone by then."""
    load = context.load_verify_locations
    lock = RLock()

    def load_verify_locations(self: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        is_bundle = isinstance(cafile, str) and cafile.endswith("/certifi/cacert.pem") and is_installed(cafile)
        if is_bundle and capath is None and cadata is None and os.path.isfile(cafile):
            vars(self).setdefault(_DUE, []).append(cafile)
        else:
            load(self, cafile, capath, cadata)

    def after_loading(use: Callable[..., Any]) -> Callable[..., Any]:
        def used(self: Any, *arguments: Any, **options: Any) -> Any:
            with lock:
                for cafile in vars(self).pop(_DUE, ()):
                    load(self, cafile)
            return use(self, *arguments, **options)

        return used

    context.load_verify_locations = load_verify_locations
    for name in _USES:
        setattr(context, name, after_loading(getattr(context, name)))
