"""Everything that the service can be asked to do, as typed values. Each imports what it needs only when it runs."""
