import csv
import io

import pytest
from django.db import IntegrityError, transaction

from backend.accounts import audit_log
from backend.accounts.models import AuditEvent
from tests.support.cast import Person


def test_rows_cannot_change_and_go_only_with_their_organization(admin, outsider):
    ours = AuditEvent.objects.filter(organization=admin.member.organization_id)
    for change in (ours.delete, lambda: ours.update(event="nothing.happened")):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            change()
    admin.member.organization.delete()
    assert not ours.exists()
    assert outsider.get("audit").json()["events"]


def test_filters_paging_and_csv_agree(admin, outsider, monkeypatch):
    monkeypatch.setattr(audit_log, "EXPORT_BATCH_ROWS", 2)
    odd = Person("=1+1@acme.test")
    odd.post("keys", name='Say "hi", 你好')
    admin.patch("organization", allow_outside_links=False)

    def events(**filters):
        return [row["event"] for row in admin.get("audit", **filters).json()["events"]]

    assert events(actor=odd.email, event="key.") == ["key.created"] * 2
    assert events(subject_id=admin.member.organization_id) == ["policy.changed"]
    assert events(date_to="2001-01-01") == events(actor=outsider.email) == []
    assert events(date_from="0001-01-01", date_to="9999-12-31") == events()
    first = admin.get("audit", limit=2).json()
    assert events(cursor=first["next_cursor"]) == events()[2:]

    rows = list(csv.DictReader(io.StringIO(admin.get("audit.csv").getvalue().decode())))
    assert [row["event"] for row in rows] == events() and events()[0] == "audit.exported"
    assert rows[2]["actor"] == "'=1+1@acme.test" and "你好" in rows[2]["details"]

    browser = admin.browser()
    assert "allow_outside_links: False" in browser.get("/settings/audit?event=policy").text
    assert browser.get("/settings/audit.csv?event=policy").getvalue().count(b"\n") == 2
    assert browser.get("/settings/audit?date_from=yesterday").status_code == 400
