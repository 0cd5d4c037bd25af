"""Download and convert model files."""
