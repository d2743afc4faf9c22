from django.urls import path

from backend.memory.api import documents, injection, memories, recall, summarizer

urlpatterns = [
    path("injection/start", injection.StartView.as_view()),
    path("injection/hints", injection.HintsView.as_view()),
    path("memories", memories.MemoriesView.as_view()),
    path("memories/<str:memory_id>", memories.OneMemoryView.as_view()),
    path("memories/<str:memory_id>/vote", memories.VoteView.as_view()),
    path("memories/<str:memory_id>/corrections", memories.CorrectionView.as_view()),
    path("recall/search", recall.SearchView.as_view()),
    path("recall/grep", recall.GrepView.as_view()),
    path("recall/describe", recall.DescribeView.as_view()),
    path("recall/expand", recall.ExpandView.as_view()),
    path("recall/stats", recall.StatsView.as_view()),
    path("sessions/<str:session_id>/handoff", documents.HandoffView.as_view()),
    path("sessions/<str:session_id>/summary", documents.SummaryView.as_view()),
    path("sessions/<str:session_id>/summarizer-results", summarizer.ResultView.as_view()),
    path("summarizer", summarizer.SummarizerView.as_view()),
    path("summarizer/jobs", summarizer.JobsView.as_view()),
]
