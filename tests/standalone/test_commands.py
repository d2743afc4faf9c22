import configparser
import email
import io
import os
import zipfile

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client

from backend.accounts.models import Member
from backend.manage import main
from backend.standalone import client_package
from backend.standalone.errors import StackError


def test_a_command_without_a_stack_says_what_to_do(monkeypatch, capsys):
    monkeypatch.delenv("DATABASE_URL")
    assert main(["adduser", "a@example.com", "--org", "A"]) == 1
    assert "Run `backscroll-server up` first, or set DATABASE_URL" in capsys.readouterr().err
    assert main(["down"]) == 0
    assert os.listdir(os.environ["HOME"]) == []


def test_prepare_adds_the_first_admin_once(db, capsys):
    for address in ("first@example.com", "second@example.com"):
        call_command("prepare", admin=address)
        printed = capsys.readouterr().out
        assert "Sign in as first@example.com" in printed and "/client/connect.py" in printed
    assert [member.role for member in Member.objects.all()] == ["admin"]


def test_prepare_refuses_a_database_from_the_future(db):
    MigrationRecorder(connection).record_applied("archive", "9999_later")
    with pytest.raises(StackError, match="A newer Backscroll"):
        call_command("prepare")


def test_the_served_client_is_this_version_without_the_server():
    script = Client().get("/client/connect.py").text
    compile(script, "connect.py", "exec")
    assert f"'http://testserver/client/{client_package.WHEEL_NAME}'" in script

    wheel = zipfile.ZipFile(
        io.BytesIO(Client().get(f"/client/{client_package.WHEEL_NAME}").content)
    )
    info = client_package.INFO
    assert {name.split("/")[0] for name in wheel.namelist()} == {*client_package.PACKAGES, info}
    needs = email.message_from_bytes(wheel.read(f"{info}/METADATA")).get_all("Requires-Dist")
    assert any("httpx" in need for need in needs) and not any("django" in need for need in needs)
    scripts = configparser.ConfigParser()
    scripts.read_string(wheel.read(f"{info}/entry_points.txt").decode())
    assert "backscroll-hook" in scripts["console_scripts"]
    assert "backscroll-server" not in scripts["console_scripts"]
