"""The summary DAG: leaves over runs of messages, and condensed summaries over runs of those."""
