"""The protocols of docs/accuracy.md."""
