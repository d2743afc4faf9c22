from celery import shared_task

from backend.insights.signals.scanning import scan_what_is_due


@shared_task
def scan_for_signals() -> None:
    scan_what_is_due()
