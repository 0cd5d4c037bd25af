"""What can be configured: settings, which of a project's are trusted, and the harness of prompts and numbers."""
