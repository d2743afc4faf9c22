"""Sessions: their originals, messages, sharing, encryption, transfer and erasure."""
