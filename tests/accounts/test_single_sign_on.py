"""Against a scripted OpenID Connect provider on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from backend.accounts.models import User


class Provider(BaseHTTPRequestHandler):
    """An authorization code is the person's claims, and becomes their access token."""

    def do_GET(self):
        if self.path == "/userinfo":
            return self.answer(json.loads(self.headers["Authorization"].removeprefix("Bearer ")))
        origin = f"http://{self.headers['Host']}"
        names = ("authorization", "token", "userinfo")
        return self.answer({f"{name}_endpoint": f"{origin}/{name}" for name in names})

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        is_us = form["client_secret"] == ["shared"] and "code_verifier" in form
        self.answer({"access_token": form["code"][0]} if is_us else {})

    def answer(self, value):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


@pytest.fixture
def sign_on(settings, monkeypatch):
    from backend.config.settings.accounts import _provider

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    options = _provider["settings"] | {"server_url": f"http://127.0.0.1:{server.server_port}"}
    app = _provider | {"client_id": "backscroll", "secret": "shared", "settings": options}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
    settings.SOCIALACCOUNT_REQUESTS_TIMEOUT = 60

    def sign_on(email, browser=None, verified=True):
        browser = browser or Client()
        asked = parse_qs(urlsplit(browser.post("/accounts/oidc/sso/login/").url).query)
        code = json.dumps({"sub": email, "email": email, "email_verified": verified})
        browser.get(asked["redirect_uri"][0], {"state": asked["state"][0], "code": code})
        return User.objects.filter(id=browser.session.get("_auth_user_id")).first()

    yield sign_on
    server.shutdown()
    server.server_close()


def test_a_member_signs_in_only_with_a_verified_address(sign_on, owner):
    assert "/accounts/oidc/sso/login/" in Client().get("/accounts/login/").text
    assert "https:" in Client().get("/accounts/oidc/sso/login/")["Content-Security-Policy"]
    assert sign_on(owner.email, verified=False) is None
    assert sign_on("Owner@acme.test") == owner.member.user


def test_a_newcomer_needs_an_invitation_in_their_name(sign_on, admin):
    assert sign_on("new@acme.test") is None
    browser, url = Client(), admin.post("invitations", email="new@acme.test").json()["url"]
    assert "/accounts/oidc/sso/login/" in browser.get(url).text
    assert sign_on("other@acme.test", browser) is None
    user = sign_on("New@acme.test", browser)
    browser.post(url)
    assert user.memberships.get().organization.name == "Acme"
