from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from backend.accounts import rates
from backend.accounts.models import ApiKey, LoginRequest
from backend.transcripts.writers import ClaudeTranscript


def call(secret, path="me"):
    return Client(headers={"X-API-Key": secret}).get(f"/api/v1/{path}")


def keyless(path, **body):
    return Client().post(f"/api/v1/{path}", body, "application/json")


def test_a_key_is_shown_once_scoped_and_revocable(owner, teammate, admin):
    browser = owner.browser()
    made = browser.post("/settings/keys", {"name": "CI", "scope": "capture", "days": "7"})
    secret, key = made.context["secret"], ApiKey.objects.get(name="CI")
    assert secret in made.text and key.last_used_at is None
    assert secret not in browser.get("/settings/keys").text + str(ApiKey.objects.values())
    assert call(secret, "members").json()["code"] == "wrong_scope"
    assert owner.get("keys").json()["keys"][0]["last_used_at"]

    assert teammate.delete(f"keys/{key.id}").status_code == 404
    assert call(secret).status_code == 200
    assert admin.delete(f"keys/{key.id}").status_code == 204
    assert call(secret).status_code == 401


def test_a_key_expires_and_cannot_make_one_that_outlives_it(owner):
    end = timezone.now() + timedelta(days=1)
    ApiKey.objects.update(expires_at=end)
    made = owner.post("keys", name="Forever").json()
    assert made["scopes"] == ["capture", "read"]
    assert ApiKey.objects.get(id=made["id"]).expires_at == end
    assert owner.post("keys", name="Useless", scopes=[]).status_code == 400
    ApiKey.objects.update(expires_at=timezone.now())
    assert call(made["api_key"]).status_code == 401


def test_a_laptop_gets_its_key_once_after_approval(owner):
    started = keyless("login-requests", device_name="<i>Laptop</i>").json()
    claim = {"device_code": started["device_code"]}
    assert Client().get(started["verification_url"]).url.startswith("/accounts/login/")
    browser = owner.browser()
    page = browser.get("/approve-laptop", {"code": started["user_code"].lower()}).text
    assert started["user_code"] in page and "<i>Laptop" not in page
    assert keyless("login-requests/claim", **claim).status_code == 202

    browser.post(started["verification_url"], {"answer": "approve"})
    secret = keyless("login-requests/claim", **claim).json()["api_key"]
    assert call(secret).json()["email"] == owner.email
    assert keyless("login-requests/claim", **claim).status_code == 410


@pytest.mark.parametrize("answer", ["refuse", "approve"])
def test_a_refused_or_expired_login_gives_no_key(owner, answer):
    started = keyless("login-requests", device_name="Laptop").json()
    owner.browser().post(started["verification_url"], {"answer": answer})
    LoginRequest.objects.exclude(approved_by=None).update(expires_at=timezone.now())
    assert keyless("login-requests/claim", device_code=started["device_code"]).status_code == 410


def test_rate_limits_are_by_member_and_spare_uploads(owner, teammate, settings, monkeypatch):
    monkeypatch.setattr(rates, "WINDOW_SECONDS", 3600)
    monkeypatch.setattr(rates, "TIMEOUT_SECONDS", 60)
    rates._counters.cache_clear()
    settings.RATE_LIMIT_A_MINUTE = 2
    *allowed, refused = (owner.get("me") for _ in range(3))
    assert [response.status_code for response in allowed] == [200, 200]
    assert (refused.status_code, refused.json()["code"]) == (429, "rate_limited")
    assert 0 < int(refused["Retry-After"]) <= 3600
    assert teammate.get("me").status_code == 200
    assert owner.upload(ClaudeTranscript().user("Still captured"), run=False)


def test_requests_pass_while_redis_is_down(owner, settings, tmp_path):
    settings.REDIS_URL, settings.RATE_LIMIT_A_MINUTE = f"unix://{tmp_path}/absent", 1
    assert [owner.get("me").status_code for _ in range(3)] == [200] * 3
    assert owner.upload(ClaudeTranscript().user("Still captured"), run=False)
