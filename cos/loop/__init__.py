"""Unattended work on a task list, in which only a judge can make a task done."""
