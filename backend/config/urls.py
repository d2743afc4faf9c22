from django.urls import URLPattern, URLResolver, include, path, re_path

from backend.common.rest import no_such_route
from backend.common.schema import serve_schema

api: list[URLPattern | URLResolver] = [
    path("schema", serve_schema, name="schema"),
    path("", include("backend.accounts.api.urls")),
    path("", include("backend.archive.api.urls")),
    path("", include("backend.memory.api.urls")),
    path("", include("backend.insights.replay.api")),
    path("", include("backend.insights.signals.api")),
    path("", include("backend.insights.usage.api")),
    path("", include("backend.search.api.urls")),
    re_path("", no_such_route),
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("", include("backend.accounts.urls")),
    path("client/", include("backend.standalone.client_package")),
    path("", include("backend.dashboard.urls")),
]
handler404 = "backend.dashboard.failures.not_found"
handler500 = "backend.dashboard.failures.server_error"
