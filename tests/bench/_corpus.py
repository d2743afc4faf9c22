"""What the search benchmarks share: a corpus in a real server, and the server's own database."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from backend.standalone import environment
from tests.support.environment import clean_environment


def transcripts(corpus):
    return corpus / "public" if (corpus / "public").is_dir() else corpus


def sync(server, key, folder, wait):
    command = [Path(sys.executable).with_name("backscroll"), "sync", "--wait", wait, folder]
    login = {"BACKSCROLL_URL": server.url, "BACKSCROLL_API_KEY": key}
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(
            command, env=clean_environment(home) | login, capture_output=True, check=True
        )


def set_up_django(server):
    """Lets this process use the models, on the server's stores."""
    import django

    os.environ.clear()
    os.environ.update(server.env)
    os.environ.update(environment.complete(server.home))
    django.setup()


def sql(statement, *params):
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(statement, params or None)
        return cursor.fetchall() if cursor.description else None
