"""Gunicorn's settings. WEB_CONCURRENCY sets the number of processes."""

import os
import shutil
import tempfile

from backend.config import logs

# Transfers stream from synchronous generators, which ASGI would buffer whole.
worker_class = "gthread"
threads = 16
# A busy machine must not have its workers shot for a late heartbeat.
timeout = 120
graceful_timeout = 15
# Longer than a proxy keeps an idle connection, so that the proxy is the one to close it.
keepalive = 130
limit_request_line = 8190
control_socket_disable = True
logconfig_dict = logs.configuration()


def on_starting(server: object) -> None:
    # The processes add their counts up through files.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="backscroll-metrics-")


def on_exit(server: object) -> None:
    shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)
