"""The dual encoder, as tensors only."""
