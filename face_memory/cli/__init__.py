"""The `face-memory` command."""
