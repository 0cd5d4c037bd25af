"""The core under every interface: it opens a workspace's parts, and starts, resumes and lists runs."""
