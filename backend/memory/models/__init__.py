from backend.memory.models.memories import Memory, Vote
from backend.memory.models.summaries import Dag, Document, SummarizerChoice, Summary

__all__ = ["Dag", "Document", "Memory", "SummarizerChoice", "Summary", "Vote"]
