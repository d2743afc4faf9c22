from backend.insights.replay.models import Cut, Profile, Replay

__all__ = ["Cut", "Profile", "Replay"]
