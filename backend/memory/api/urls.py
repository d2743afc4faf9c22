from django.urls import path

from backend.memory.api import documents, summarizer

urlpatterns = [
    path("sessions/<str:session_id>/handoff", documents.HandoffView.as_view()),
    path("sessions/<str:session_id>/summary", documents.SummaryView.as_view()),
    path("sessions/<str:session_id>/summarizer-results", summarizer.ResultView.as_view()),
    path("summarizer", summarizer.SummarizerView.as_view()),
    path("summarizer/jobs", summarizer.JobsView.as_view()),
]
