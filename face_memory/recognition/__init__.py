"""Tracklets, visits and enrollments in progress. No I/O, no locks, and no clock but the one that is passed in."""
