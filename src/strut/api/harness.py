"""`Strut.harness`: the entries that can be tuned."""

from strut.api.facade import Facade, blocking
from strut.service.requests import harness


class HarnessApi(Facade):
    entries = blocking(harness.ListEntries)
    changed = blocking(harness.ListChangedEntries)
    used = blocking(harness.ListUsedEntries)
    objection = blocking(harness.CheckEntry)
