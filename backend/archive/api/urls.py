from django.urls import path

from backend.archive.api import data, members, sessions, sharing, uploads

urlpatterns = [
    path("uploads", uploads.UploadsView.as_view()),
    path("uploads/cursors", uploads.CursorsView.as_view()),
    path("progress", uploads.ProgressView.as_view()),
    path("sessions/<str:session_id>/identity", sessions.IdentityView.as_view()),
    path("sessions/<str:session_id>/messages", sessions.MessagesView.as_view()),
    path("sessions/<str:session_id>/title", sessions.TitleView.as_view()),
    path("sessions/<str:session_id>/transfer", sessions.TransferView.as_view()),
    path("sessions/<str:session_id>/encryption", data.SessionEncryptionView.as_view()),
    path("encryption", data.EncryptionView.as_view()),
    path("encryption/rotate", data.RotationView.as_view()),
    path("retention", data.RetentionView.as_view()),
    path("storage", data.StorageView.as_view()),
    path("erase/project", data.ProjectErasureView.as_view()),
    path("erase/member", data.MemberErasureView.as_view()),
    path("erase/organization", data.OrganizationErasureView.as_view()),
    path("scrub", data.ScrubView.as_view()),
    path("export", data.ExportView.as_view()),
    path("import", data.ImportView.as_view()),
    path("members/<str:member_id>", members.OneMemberView.as_view()),
    *sharing.urlpatterns,
]
