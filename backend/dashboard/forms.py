from typing import Any

from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting

from backend.common.errors import Problem


class Renderer(TemplatesSetting):
    """Makes `{{ form }}` and `{{ form.name.as_field_group }}` look like the rest."""

    form_template_name = "dashboard/parts/form.html"
    field_template_name = "dashboard/parts/field.html"


def checked(form: BaseForm) -> dict[str, Any]:
    """For input that only a link or a script would send, so that no form can show the error."""
    for name, errors in form.errors.items():
        raise Problem(f"{name}: {errors[0]} Correct the address, or start again from Home.")
    return form.cleaned_data
