"""The service: its cameras and their events."""
