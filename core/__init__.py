"""Vocabulary shared by every other package: labels, geometry, checkpoints and errors."""
