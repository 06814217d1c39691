"""One site: its settings, enrolment, and what it learns."""
