"""Datasets that keep some of an image's cues and remove the others."""
