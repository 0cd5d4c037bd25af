def fetch(url, attempts=3, delay=0.5):
    """Download a page, and try again if the connection fails."""
    for attempt in range(attempts):
        try:
            return session.get(url, timeout=10)
        except ConnectionError:
            if attempt == attempts - 1:
                raise
            time.sleep(delay * 2**attempt)


class Cache:
    def __init__(self, capacity=128):
        self.items = OrderedDict()
        self.capacity = capacity

    def get(self, key):
        if key not in self.items:
            return None
        self.items.move_to_end(key)
        return self.items[key]

    def put(self, key, value):
        self.items[key] = value
        if len(self.items) > self.capacity:
            # Evict the least recently used entry.
            self.items.popitem(last=False)


def load_settings(path):
    if not path.exists():
        return dict(DEFAULTS)
    settings = DEFAULTS | tomllib.loads(path.read_text())
    if settings["port"] < 1024:
        raise ValueError("port must be 1024 or higher")
    return settings


def delete_account(user, actor):
    if not actor.is_admin:
        raise PermissionError("only admins can delete accounts")
    user.deleted_at = now()
    revoke_tokens(user)
    send_email(user.email, "Your account was closed")
    audit_log.write("delete", user.id, actor.id)


# ruff: noqa: F821, RET503
