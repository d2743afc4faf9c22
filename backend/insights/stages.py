from backend.archive import holders, work
from backend.insights.observing import OBSERVE
from backend.insights.replay.jobs import REPLAY, forget_replays
from backend.insights.replay.profiling import PROFILE

work.register(PROFILE)
work.register(REPLAY)
work.register(OBSERVE)
holders.on_purge(forget_replays)
