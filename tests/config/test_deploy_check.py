import secrets
import subprocess
import sys

from tests.support.environment import ROOT, clean_environment


def test_the_deployment_check_is_clean_with_an_https_address(tmp_path):
    """It also generates the API's schema, so a route that is described wrongly fails here."""
    settings = {
        "DJANGO_SETTINGS_MODULE": "backend.config.offline",
        "BACKSCROLL_PUBLIC_URL": "https://backscroll.example",
        "BACKSCROLL_SECRET_KEY": secrets.token_urlsafe(50),
    }
    done = subprocess.run(
        [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "DEBUG"],
        cwd=ROOT,
        env=clean_environment(tmp_path) | settings,
        capture_output=True,
        text=True,
    )
    assert "no issues (0 silenced)" in done.stdout, done.stderr
