"""Settings that django-allauth's views do not pass to their templates."""

from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def signup_is_open() -> bool:
    return settings.OPEN_SIGNUP


@register.simple_tag
def sends_email() -> bool:
    return bool(settings.EMAIL_HOST)
