"""Writes the .env of docker-compose.yml, with new secrets: python3 deploy/new_env.py https://HOST"""

import base64
import os
import secrets
import sys

PASSWORDS = (
    "BACKSCROLL_SECRET_KEY",
    "BACKSCROLL_METRICS_TOKEN",
    "POSTGRES_PASSWORD",
    "VALKEY_PASSWORD",
    "S3_SECRET_ACCESS_KEY",
)

if len(sys.argv) != 2 or not sys.argv[1].startswith("https://"):
    sys.exit("Usage: python3 deploy/new_env.py https://backscroll.example.com")
values = {
    "BACKSCROLL_PUBLIC_URL": sys.argv[1].rstrip("/"),
    "BACKSCROLL_MASTER_KEY": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
    **{name: secrets.token_hex(32) for name in PASSWORDS},
}
os.umask(0o077)
try:
    with open(".env", "x") as file:
        file.writelines(f"{name}={value}\n" for name, value in values.items())
except FileExistsError:
    sys.exit(".env exists, and holds the keys to your data. It was left as it is.")
print("Wrote .env. Keep a copy: encrypted sessions cannot be read without its master key.")
