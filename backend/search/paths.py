"""Which touches a path means: a file, a folder, a bare name, or a path on anyone's machine."""

import posixpath
import re

from django.db.models import Q, QuerySet

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.common.text import storable
from backend.search.models import NAME_MAX_CHARS, Touch

_LINE_NUMBER = re.compile(r"(?::\d+){1,2}$|#L\d+(?:-L?\d+)?$")
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/|\.\./")
_MAX_FOLDERS = 30


def touches_of(viewer: Member, sessions: QuerySet[Session], path: str) -> QuerySet[Touch]:
    """`sessions` have been through `visible_to`."""
    touches = Touch.objects.filter(organization=viewer.organization_id, session__in=sessions)
    path = storable(path).strip().replace("\\", "/").removeprefix("file://")
    path = posixpath.normpath(_LINE_NUMBER.sub("", path))
    if path == ".":
        return touches
    named = Q(name=posixpath.basename(path).lower()[-NAME_MAX_CHARS:])
    if not _ABSOLUTE.match(path):
        exact = named & Q(path=path) | Q(path__startswith=f"{path}/")
        if "/" in path and touches.filter(exact).exists():
            return touches.filter(exact)
        file = named & (Q(path__iexact=path) | Q(path__iendswith=f"/{path}"))
        return touches.filter(file | exact | Q(path__contains=f"/{path}/"))
    # Where the repository starts is unknown, so the longest ending that was touched is taken.
    parts = path.split("/")[-_MAX_FOLDERS:]
    endings = [path, *("/".join(parts[start:]) for start in range(1, len(parts)))]
    known = set(touches.filter(named, path__in=endings).values_list("path", flat=True).distinct())
    if known:
        inside = [ending for ending in endings[1:] if ending in known][:1]
        return touches.filter(named, path__in=[path, *inside])
    for ending in endings:
        if (folder := touches.filter(path__startswith=f"{ending}/")).exists():
            return folder
    return touches.none()
