"""How routes are named in the OpenAPI schema."""

import re

from drf_spectacular.openapi import AutoSchema


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """The default leaves out parameters, so that a list and its items would share a name."""
        words = re.findall("[a-z0-9]+", self.path.removeprefix("/api/v1").replace("{", "by/"))
        return "_".join([self.method.lower(), *words])
