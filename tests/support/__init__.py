"""Helpers for the tests, and the classes that a user might write."""
