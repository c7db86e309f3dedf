"""Fits the constants and files that ship. Not installed on robots."""
