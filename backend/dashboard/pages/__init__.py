"""One module a subject. Each brings its own `urlpatterns`, and perhaps `settings_tabs`."""

import pkgutil
from importlib import import_module
from typing import Any


def collect(name: str) -> list[Any]:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [item for module in modules for item in getattr(module, name, ())]
