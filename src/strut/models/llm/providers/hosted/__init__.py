"""Models behind a vendor's API, or a server that speaks one. pydantic-ai writes the requests and reads the replies.

`services` and `provider` are quick to import. The other modules import the library, and are loaded for the first call.
"""
