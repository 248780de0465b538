"""Which parts of a call are taken for keys, and which stay readable."""

import pytest

from scrimmage.history.secrets import Secrets
from scrimmage.outside.keys import MASK, Keys

KEY = "k9-0123456789abcdef"


@pytest.fixture
def keys():
    return Keys(Secrets(), {})


@pytest.mark.parametrize(
    "name",
    ["authorization", "x-api-key", "X-Goog-Api-Key", "Ocp-Apim-Subscription-Key", "x-auth-token", "appid", "key"],
)
def test_a_key_in_a_header_or_a_query_is_hidden_there_and_wherever_it_comes_again(keys, name):
    assert keys.headers({name: KEY}) == {name: MASK}
    assert KEY not in keys.hide(f"the service said that {KEY} is wrong")


@pytest.mark.parametrize(
    "body",
    [
        {"user": {"clientSecret": KEY}},
        [{"token": KEY}],
        f"<login><password>{KEY}</password></login>",
        f'--boundary\r\nContent-Disposition: form-data; name="api_key"\r\n\r\n{KEY}\r\n--boundary--',
    ],
)
def test_a_key_in_a_body_is_hidden(keys, body):
    assert KEY not in str(keys.sent(body))


@pytest.mark.parametrize(
    "body",
    [
        {"idempotency_key": KEY},
        {"next_page_token": KEY},
        {"key": "PROJ-1"},
        {"max_tokens": 100},
        {"keywords": KEY},
        {"author": KEY},
    ],
)
def test_data_stays(keys, body):
    assert keys.sent(body) == body
    assert keys.query(body) == body


@pytest.mark.parametrize(
    "answer",
    [
        {"download": f"https://blob.test/f?sv=1&token={KEY}"},
        {"next": f"https://app.test/#access_token={KEY}"},
        {"content": [{"type": "text", "text": f'{{"access_token": "{KEY}"}}'}]},
        f"<R><SecretAccessKey>{KEY}</SecretAccessKey></R>",
        f'event: login\r\ndata: {{"access_token": "{KEY}"}}\r\n\r\n',
        f'{{"n": 1}}\n{{"api_key": "{KEY}"}}\n',
    ],
)
def test_a_key_that_a_service_issues_is_hidden(keys, answer):
    assert KEY not in str(keys.received(answer))


@pytest.mark.parametrize(
    "download",
    [
        {"password": 21933, "secret": 77},
        {"password": "Passwort"},
        {"secret": "At least 8 letters"},
        {"api_key": "YOUR_API_KEY_HERE"},
        f"password = {KEY}",
    ],
)
def test_a_download_that_only_has_such_words_stays_whole(keys, download):
    assert keys.received(download) == download


def test_a_file_name_under_key_is_no_key(keys):
    assert keys.query({"key": "reports/2030-01.csv"}) == {"key": "reports/2030-01.csv"}


def test_a_password_that_is_a_common_word_does_not_garble_other_text(keys):
    assert keys.sent({"password": "password"}) == {"password": MASK}
    assert keys.hide("reset my password") == "reset my password"
