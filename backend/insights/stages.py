from backend.archive import holders, work
from backend.insights.replay.jobs import REPLAY, forget_replays
from backend.insights.replay.profiling import PROFILE

work.register(PROFILE)
work.register(REPLAY)
holders.on_purge(forget_replays)
