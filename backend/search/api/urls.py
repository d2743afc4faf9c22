from django.urls import path

from backend.search.api import history, projects, sessions

urlpatterns = [
    path("sessions", sessions.SessionsView.as_view()),
    path("sessions/<str:session_id>", sessions.SessionView.as_view()),
    path("search", sessions.SearchView.as_view()),
    path("search/embeddings", sessions.EmbeddingsView.as_view()),
    path("files", history.FilesView.as_view()),
    path("files/brief", history.BriefView.as_view()),
    path("fixes", history.FixesView.as_view()),
    path("projects", projects.ProjectsView.as_view()),
    path("projects/merge", projects.MergeView.as_view()),
]
