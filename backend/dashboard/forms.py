from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Makes `{{ form }}` and `{{ form.name.as_field_group }}` look like the rest."""

    form_template_name = "dashboard/parts/form.html"
    field_template_name = "dashboard/parts/field.html"
