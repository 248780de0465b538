"""Tells a credential that `env` sets from a setting, and from a dummy key.

A value that is taken for one can fail a run, so in doubt it is none. `private_values` only warns, and in doubt hides.
`outside/key_signs.py` judges the fields of HTTP calls, which go by other names than variables do.
"""

import re

from scrimmage.scenario.environment import references

_SURE_NAME = r"(PASSWORD|PASSWD|PASSPHRASE|SECRET|API_?KEY|ACCESS_?KEY|PRIVATE_?KEY|CREDENTIAL)S?(_|$)"
_LIKELY_NAME = r"(^|_)(KEY|TOKEN|PASS|PWD|AUTH|AUTHORIZATION|PAT|JWT)(_?\d+)?$"
_ABOUT_ONE = r"_(FILE|PATH|DIR|URL|URI|NAME|HEADER|ENV|VAR|MODE|TYPE|STORE|BACKEND|PROVIDER|POLICY|WORD|NUMBER)$"
_OTHER_SENSE = r"(^|_)(PUBLIC|CACHE|SORT|PRIMARY|PARTITION|ROUTING|IDEMPOTENCY|STREAM|REDIS|PAGE|STOP|EOS)_(KEY|TOKEN)$"
_ISSUED = (
    r"(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|hf_)[\w-]{16,}$|-+BEGIN .*PRIVATE KEY"
)
"""How the keys of well-known issuers look, under whatever name."""
_PATH_OR_URL = r"[~.]{0,2}/[a-z][\w./ -]*$|[\w./-]+\.(json|ya?ml|pem|key|txt)$|\w+://"
_IDENTIFIER = r"[a-z_.:/]+|[A-Z_]+"
_SCHEME = r"(?i)^(bearer|basic|token) +"
_DUMMY = (
    r"(?<![a-z\d])(dummy|fake|placeholder|unused|(change|replace).?me|your.*(key|token|here)|xxxx|redacted"
    r"|not?.?(a.)?(real|needed|used|set|key|secret))"
    r"|^(<.*>|password|postgres|anything|whatever|lm.studio|required|optional|disabled)$"
)
"""At the start of a word, since a random key may hold any few letters."""
_FOR_TESTS = r"(?<![a-z])(test|testing|mock|stub|example|sample)(?![a-z])"
_RANDOM = r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{8}"


def credential_in(name: str, value: str) -> str | None:
    """The value without a scheme such as `Bearer`, if it is a credential."""
    value = re.sub(_SCHEME, "", value)
    if references(value) or re.match(_PATH_OR_URL, value) or _is_dummy(value):
        return None
    if re.match(_ISSUED, value) or _is_named_as_one(name, value):
        return value
    return None


def _is_named_as_one(name: str, value: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).upper()
    if re.search(_ABOUT_ONE, name) or re.search(_OTHER_SENSE, name):
        return False
    if re.search(_SURE_NAME, name):
        return True
    # KEY and TOKEN have other meanings, as in `DONE_TOKEN: TASK_COMPLETE`.
    is_identifier = re.fullmatch(_IDENTIFIER, value) and not re.search("(?i)secret|pass", value)
    return bool(re.search(_LIKELY_NAME, name)) and not is_identifier


def _is_dummy(value: str) -> bool:
    """`test-key` is one, but issuers put `test` before real keys too."""
    value = value.lower()
    if len(set(value)) <= 2 or re.search(_DUMMY, value):
        return True
    return bool(re.search(_FOR_TESTS, value)) and not re.search(_RANDOM, value)
