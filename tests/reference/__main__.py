"""`make docs`: writes docs/reference/."""

import os

import django

from tests.reference.pages import pages

os.environ["DJANGO_SETTINGS_MODULE"] = "backend.config.offline"
django.setup()
for path, text in pages().items():
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
