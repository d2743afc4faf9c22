from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope
from backend.common.rest import Input, documented
from backend.memory.api.memories import tags_field
from backend.memory.recall import expand, grep, nodes, search, stats
from backend.memory.recall.reach import Reach, reach_of

QUERY_MAX_CHARS = 1000
MOST_RESULTS = 100


class Where(Input):
    labels = serializers.DictField(default=None, help_text="Of the caller's folder, as uploaded.")
    project_name = serializers.CharField(default="", allow_blank=True, max_length=300)
    session_id = serializers.CharField(default="", allow_blank=True, max_length=200)
    all = serializers.BooleanField(default=False)


class ReachView(MemberView):
    """Reads, but by POST: a query or a folder's labels do not belong in a URL."""

    scopes = (KeyScope.READ,)

    def reach_and_options(self, shape: type[Where]) -> tuple[Reach, dict[str, Any]]:
        options = shape.check(self.request.data)
        where = {name: options.pop(name) for name in map(str, Where().fields)}
        return reach_of(self.viewer, **where), options


class SearchQuery(Where):
    query = serializers.CharField(default="", allow_blank=True, max_length=QUERY_MAX_CHARS)
    tags = tags_field(default=list)
    layers = serializers.ListField(
        child=serializers.ChoiceField(search.LAYERS), default=list, max_length=10
    )
    limit = serializers.IntegerField(default=8, min_value=1, max_value=MOST_RESULTS)


class SearchView(ReachView):
    @documented(returns=search.Layers, body=SearchQuery)
    def post(self, request: Request) -> Response:
        """The best of each layer of memory."""
        reach, options = self.reach_and_options(SearchQuery)
        return Response(search.search(self.viewer, reach, **options))


class GrepQuery(Where):
    query = serializers.CharField(max_length=QUERY_MAX_CHARS, trim_whitespace=False)
    mode = serializers.ChoiceField(("full_text", "regex"), default="full_text")
    scope = serializers.ChoiceField(("messages", "summaries", "both"), default="both")
    sort = serializers.ChoiceField(("relevance", "recency", "hybrid"), default="relevance")
    since = serializers.DateTimeField(default=None, allow_null=True)
    before = serializers.DateTimeField(default=None, allow_null=True)
    limit = serializers.IntegerField(default=20, min_value=1, max_value=MOST_RESULTS)


class GrepView(ReachView):
    @documented(returns=grep.Matches, body=GrepQuery)
    def post(self, request: Request) -> Response:
        """Messages and summaries, by words or by an RE2 pattern."""
        reach, options = self.reach_and_options(GrepQuery)
        return Response(grep.grep(self.viewer, reach, **options))


class StatsQuery(Where):
    verbose = serializers.BooleanField(default=False)


class StatsView(ReachView):
    @documented(returns=stats.Stats, body=StatsQuery)
    def post(self, request: Request) -> Response:
        """How much is remembered."""
        reach, options = self.reach_and_options(StatsQuery)
        return Response(stats.stats(self.viewer, reach, **options))


class NodeQuery(Input):
    id = serializers.CharField(max_length=100)


class DescribeView(MemberView):
    @documented(returns=nodes.Description, query=NodeQuery)
    def get(self, request: Request) -> Response:
        """A summary, with the ids above and below it."""
        return Response(nodes.describe(self.viewer, NodeQuery.check(request.query_params)["id"]))


class ExpandQuery(NodeQuery):
    max_depth = serializers.IntegerField(default=3, min_value=0, max_value=1000)
    include_messages = serializers.BooleanField(default=False)
    max_tokens = serializers.IntegerField(
        default=expand.DEFAULT_TOKENS, min_value=1, max_value=expand.MOST_TOKENS
    )
    cursor = serializers.CharField(default="", allow_blank=True, max_length=200)


class ExpandView(MemberView):
    @documented(returns=expand.Expansion, query=ExpandQuery)
    def get(self, request: Request) -> Response:
        """A summary's subtree down to its exact messages, or the whole of one message."""
        options = ExpandQuery.check(request.query_params)
        return Response(expand.expand(self.viewer, options.pop("id"), **options))
