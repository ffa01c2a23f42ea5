"""Runs a recipe's stages: plans them, reuses what is finished, and trains the rest."""
