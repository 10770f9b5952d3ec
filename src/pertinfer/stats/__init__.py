"""The statistics that every method shares."""
