"""Only the browser that has opened the printed address gets an answer."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from explore_helpers import ORIGIN

from ntsg.errors import InputError
from ntsg.explore import server


def test_no_page_is_served_without_the_token(reader):
    stranger = reader.app.test_client()
    for rule in reader.app.url_map.iter_rules():
        path = rule.rule.replace("<path:filename>", "explore.js")
        for method in rule.methods:
            for token in ("", "wrong", "é"):
                response = stranger.open(f"{path}?word=bank&token={token}", method=method)
                assert response.status_code == 403
                assert "Set-Cookie" not in response.headers


def test_the_token_becomes_a_cookie_and_enters_no_link(reader):
    browser = reader.app.test_client()
    response = browser.get(f"/uses?word=bank&token={reader.access.token}")
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert "SameSite=Strict" in response.headers["Set-Cookie"]
    assert reader.access.token not in response.text
    assert browser.get("/word?word=bank").status_code == 200


def test_the_address_for_starting_a_browser_works_once(reader):
    address = reader.access.single_use_address()
    assert [reader.app.test_client().get(address).status_code for _ in range(2)] == [200, 403]


@pytest.mark.parametrize("host", ["other.test:8642", "127.0.0.1:1", "127.0.0.1.other.test:8642"])
def test_another_host_name_is_refused_even_with_the_token(reader, host):
    assert reader.client.get(reader.access.address, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:8000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_edit(reader, headers):
    form = {"word": "bank", "change": "drop", "sense": "sense 0"}
    assert reader.client.get("/uses?word=bank", headers=headers).status_code == 403
    assert reader.client.post("/sense", data=form, headers=headers).status_code == 403
    assert not reader.draft.exists()
    ours = {"Origin": ORIGIN, "Sec-Fetch-Site": "same-origin"}
    assert reader.client.post("/sense", data=form, headers=ours).status_code == 303


@pytest.mark.parametrize("back", ["http://other.test/", "//other.test", "/\\other.test", "/a\nb"])
def test_a_form_returns_only_to_our_own_pages(reader, back):
    assert reader.change("rename", "sense 0", name="money", back=back).location == "/"


def test_every_answer_carries_the_policy(reader):
    for address in ("/", "/missing", "/word?word=qqq", "/chart.svg?word=bank&by=year"):
        policy = reader.client.get(address).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_a_port_that_is_taken_is_refused_only_if_it_was_asked_for(monkeypatch):
    with server.listen(0) as first:
        host, port = first.getsockname()
        assert (first.family, host) == (socket.AF_INET, "127.0.0.1")
        with pytest.raises(InputError, match="in use"):
            server.listen(port)
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listen(None) as second:
            assert second.getsockname()[1] != port


def test_no_other_command_loads_the_web_framework():
    script = (
        "import sys, ntsg.cli.app; sys.exit('flask' in sys.modules or 'waitress' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)
