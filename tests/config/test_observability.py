import json
import logging
import sys

import pytest
from django.test import Client

from backend.archive import blobs
from backend.config import health
from backend.config.logs import JsonFormatter
from backend.transcripts.writers import ClaudeTranscript

SECRET = "zanzibar"
TOKEN = {"Authorization": "Bearer scrape-me"}


def lines(caplog):
    return [json.loads(line) for line in caplog.text.splitlines()]


@pytest.fixture
def caplog(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    return caplog


def test_a_request_is_logged_by_its_route_and_id_alone(owner, caplog):
    response = owner.get(f"sessions/{SECRET}/transfer", query=SECRET)
    (line,) = [line for line in lines(caplog) if line["message"] == "request"]
    assert line["request_id"] == response["X-Request-ID"]
    assert line["route"] == "/api/v1/sessions/<str:session_id>/transfer"
    assert line["status"] == response.status_code
    assert SECRET not in caplog.text


@pytest.mark.parametrize(("offered", "kept"), [("proxy-1234", True), ('a b"' * 4, False)])
def test_a_proxys_request_id_is_kept_if_it_is_plain(db, offered, kept):
    response = Client().get("/api/v1/me", headers={"X-Request-ID": offered})
    assert (response["X-Request-ID"] == offered) is kept


def failure():
    try:
        try:
            int(SECRET)
        except ValueError as error:
            raise KeyError(SECRET) from error
    except KeyError:
        return sys.exception()


@pytest.mark.parametrize(
    ("logger", "arguments"),
    [
        ("backend.x", ("It failed",)),
        ("backend.x", ("It failed: %r", failure())),
        ("backend.x", (failure(),)),
        ("celery.app.trace", ("Task %(id)s raised %(exc)s", {"id": "7", "exc": SECRET})),
        ("celery.worker", (f"Cannot connect to redis://:{SECRET}@host/0",)),
        ("urllib3", (f"Retrying /search?query={SECRET}",)),
        ("gunicorn.error", (f"Invalid request from ip=::1: {SECRET}",)),
    ],
)
def test_errors_are_logged_by_type_and_place_without_what_they_quote(caplog, logger, arguments):
    logging.getLogger(logger).error(*arguments, exc_info=failure())
    (line,) = lines(caplog)
    assert [error["error"] for error in line["errors"]] == ["KeyError", "ValueError"]
    assert "test_observability.py" in line["errors"][0]["stack"][-1]
    assert SECRET not in caplog.text


def test_probes_answer_any_host_and_readiness_names_the_store_that_is_down(db, settings):
    probe = Client(headers={"Host": "10.1.2.3:8000"})
    assert probe.get("/readyz").json() == {"ready": True} | dict.fromkeys(health.PROBES, True)
    blobs.client()
    settings.S3_BUCKET = "no-such-bucket"
    response = probe.get("/readyz")
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert (response.json()["object_store"], response.json()["database"]) == (False, True)
    assert probe.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("token", "offered"), [("scrape-me", ""), ("scrape-me", "Bearer x"), ("", "Bearer ")]
)
def test_metrics_need_the_token(settings, token, offered):
    settings.METRICS_TOKEN = token
    assert Client().get("/metrics", headers={"Authorization": offered}).status_code == 401


def test_metrics_show_the_pipelines_lag_and_name_nobody(owner, settings):
    settings.METRICS_TOKEN = "scrape-me"
    session = owner.upload(ClaudeTranscript().user("Hello"), run=False)
    text = Client().get("/metrics", headers=TOKEN).text
    values = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    assert float(values['backscroll_pipeline_lag_seconds{kind="live",stage="parse"}']) > 0
    assert values['backscroll_pipeline_owed_sessions{kind="live",stage="parse"}'] == "1.0"
    assert values['backscroll_pipeline_lag_seconds{kind="backfill",stage="parse"}'] == "0.0"
    assert 'route="/api/v1/uploads",status="200"' in text
    assert str(session.id) not in text and "acme" not in text.lower()
