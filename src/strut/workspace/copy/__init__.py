"""The copy of the workspace that commands run on, and keeping the two in sync."""
