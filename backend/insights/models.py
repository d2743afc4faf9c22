from backend.insights.replay.models import Cut, Profile, Replay
from backend.insights.signals.models import Observation, Scan, Signal
from backend.insights.usage.models import Activity, Price

__all__ = ["Activity", "Cut", "Observation", "Price", "Profile", "Replay", "Scan", "Signal"]
