"""Compression as it runs in a hook: the setting, each agent's window, and the originals."""
