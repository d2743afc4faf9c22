import gc
import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "backend.config.settings")
application = get_wsgi_application()

from backend.dashboard.warmth import warm_up  # noqa: E402 - It needs Django set up.

warm_up()
gc.freeze()  # Else every so often a request waits while all of Django is looked through.
