"""Turns published checkpoints into a config with its weights."""
