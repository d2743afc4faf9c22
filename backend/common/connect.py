from django.conf import settings


def connect_command() -> str:
    """What a person runs on a laptop to install this server's client, log in and add the hooks."""
    # Not piped, so that the login can still ask questions on standard input.
    return f'python3 -c "$(curl -fsS {settings.PUBLIC_URL}/client/connect.py)"'
