"""Protocols, metrics, the papers' baselines and plots."""
