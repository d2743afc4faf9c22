from backend.dashboard.pages import collect

urlpatterns = collect("urlpatterns")
