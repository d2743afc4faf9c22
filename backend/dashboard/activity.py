"""How many sessions began on each day, in the viewer's zone."""

from datetime import timedelta

from django.db.models import Count, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.safestring import SafeString

from backend.archive.models import Session
from backend.dashboard import charts

CALENDAR_WEEKS = 53


def activity_calendar(sessions: QuerySet[Session]) -> SafeString:
    since = timezone.now() - timedelta(weeks=CALENDAR_WEEKS)
    recent = sessions.filter(agent_id="", started_at__gte=since)
    by_day = recent.values_list(TruncDate("started_at")).annotate(count=Count("id"))
    return charts.calendar(dict(by_day), timezone.localdate(), "session", CALENDAR_WEEKS)
