"""Bringing rules in and keeping them sound."""
