"""The service: its cameras, their events and alerts, and the link to windows and commands."""
