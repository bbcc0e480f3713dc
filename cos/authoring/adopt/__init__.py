"""Turning plain guides and other tools' rule files into anchored rules."""
