"""Benchmarks of the vision layer alone: python -m benchmarks.vision"""
