"""Trains a model from scratch, or fine-tunes one."""
