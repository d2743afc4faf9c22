"""Vectors: the models that make them, the stage that stores them, and nearness."""
