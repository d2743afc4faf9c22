from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class PipelineConfig(AppConfig):
    name = "backend.pipeline"

    def ready(self) -> None:
        import_module("backend.config.celery")
        autodiscover_modules("stages")
