"""The async service under every interface.

An interface gives the `service` one of the `requests`, and gets a `handle`. Requests work on the parts in the
`dependency_container`, and those that are runs go through the `run_manager`.
"""
