import re
import time
from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core.management import CommandError, call_command
from django.test import Client

from backend.accounts.mail import Backend
from backend.accounts.models import AuditEvent, User
from backend.accounts.people import add_member
from backend.accounts.signin import one_time_link
from backend.archive.encryption import check_master_key

PASSWORD = "a long enough phrase"


def signed_in(browser):
    return "_auth_user_id" in browser.session


def sign_in(email, password=PASSWORD):
    browser = Client()
    browser.post("/accounts/login/", {"login": email, "password": password})
    return browser


def events():
    return list(AuditEvent.objects.order_by("id").values_list("event", flat=True))


@pytest.fixture
def user(owner):
    owner.member.user.set_password(PASSWORD)
    owner.member.user.save()
    return owner.member.user


def test_a_link_works_once_and_leads_to_a_password(owner):
    link, browser, second = one_time_link(owner.member.user), Client(), Client()
    assert browser.head(link).status_code == 405
    assert browser.get(link).url == "/"
    second.get(link)
    second.get(f"/sign-in/{10**30}/x-y")
    assert signed_in(browser) and not signed_in(second)

    browser.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert signed_in(sign_in("Owner@Acme.test"))
    assert events()[-3:] == ["user.signed_in", "user.password_changed", "user.signed_in"]


def test_guessing_is_throttled_and_audited(user, settings):
    settings.ACCOUNT_RATE_LIMITS = {"login_failed": "2/d/key"}
    for _ in range(2):
        assert not signed_in(sign_in(user.email, "a wrong guess"))
    assert not signed_in(sign_in(user.email))
    assert events().count("user.sign_in_failed") == 2


def test_a_forgotten_password_is_reset_by_email(user, mailoutbox):
    browser = Client()
    for email in ("nobody@acme.test", user.email):
        browser.post("/accounts/password/reset/", {"email": email}, HTTP_HOST="localhost")
    (mail,) = mailoutbox
    form = browser.get(re.search(r"http://testserver/\S+", mail.body)[0]).url
    browser.post(form, {"password1": "another long phrase", "password2": "another long phrase"})
    assert signed_in(sign_in(user.email, "another long phrase"))


def test_without_smtp_nothing_is_sent_and_no_link_is_logged(user, mailoutbox, caplog):
    Client().post("/accounts/password/reset/", {"email": user.email})
    assert Backend().send_messages(mailoutbox) == 0
    assert "BACKSCROLL_SMTP_URL" in caplog.text and "reset/key" not in caplog.text


def test_a_second_factor_is_encrypted_and_guards_links_too(
    user, settings, django_capture_on_commit_callbacks
):
    settings.MFA_TOTP_TOLERANCE = 20  # Time steps, so that a slow machine still passes.
    browser = sign_in(user.email)
    browser.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = browser.get("/accounts/2fa/totp/activate/").context["form"].secret

    def code(step):
        return {"code": format_hotp_value(hotp_value(secret, int(time.time()) // 30 + step))}

    with django_capture_on_commit_callbacks(execute=True):
        browser.post("/accounts/2fa/totp/activate/", code(0))
    assert secret not in str(Authenticator.objects.get(type="totp").data)
    assert "user.totp_activated" in events()

    settings.FORMER_MASTER_KEY, settings.MASTER_KEY = settings.MASTER_KEY, b"n" * 32
    check_master_key()
    settings.FORMER_MASTER_KEY = None

    by_link, by_password = Client(), sign_in(user.email)
    by_link.get(one_time_link(user))
    assert not signed_in(by_link) and not signed_in(by_password)
    by_password.post("/accounts/2fa/authenticate/", code(5))
    assert signed_in(by_password)

    printed, rescued = StringIO(), Client()
    call_command("signin", user.email, "--reset", stdout=printed)
    rescued.get(printed.getvalue().strip())
    assert signed_in(rescued) and not signed_in(sign_in(user.email))
    with pytest.raises(CommandError, match="adduser"):
        call_command("signin", "nobody@acme.test")


def test_sign_up_is_a_setting_and_claims_no_address(db, settings):
    form = {"email": "New@example.test", "password1": PASSWORD}
    Client().post("/accounts/signup/", form)
    assert not User.objects.exists()

    settings.OPEN_SIGNUP = True
    squatter = Client()
    squatter.post("/accounts/signup/", form)
    assert signed_in(squatter)
    squatter.post("/accounts/email/", {"action_add": "", "email": "boss@example.test"})
    assert User.objects.get().emailaddress_set.count() == 1

    add_member("new@example.test", "Acme")
    assert not signed_in(sign_in("new@example.test"))
