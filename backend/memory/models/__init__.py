from backend.memory.models.summaries import Dag, Document, SummarizerChoice, Summary

__all__ = ["Dag", "Document", "SummarizerChoice", "Summary"]
