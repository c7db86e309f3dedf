"""The descriptors, and one matcher an engine."""
