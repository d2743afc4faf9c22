from django.urls import path

from backend.archive.api import sessions, uploads

urlpatterns = [
    path("uploads", uploads.UploadsView.as_view()),
    path("uploads/cursors", uploads.CursorsView.as_view()),
    path("progress", uploads.ProgressView.as_view()),
    path("sessions/<str:session_id>/identity", sessions.IdentityView.as_view()),
    path("sessions/<str:session_id>/messages", sessions.MessagesView.as_view()),
    path("sessions/<str:session_id>/title", sessions.TitleView.as_view()),
    path("sessions/<str:session_id>/transfer", sessions.TransferView.as_view()),
]
