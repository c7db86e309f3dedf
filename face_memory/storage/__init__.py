"""The SQLite file, its one writer, and archives."""
