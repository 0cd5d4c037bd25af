"""Guards against the mistakes that small models make, as one `GuardPolicy`."""
