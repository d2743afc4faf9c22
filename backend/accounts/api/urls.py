from django.urls import path

from backend.accounts.api.me import MeView

urlpatterns = [
    path("me", MeView.as_view()),
]
