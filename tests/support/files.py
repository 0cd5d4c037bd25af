NOTES = {
    "cache.md": """\
# Response cache

## Decision

The cache holds 10 entries. It is not safe to share between threads.

## Rejected alternatives

### Redis

The cache lives in Redis, on a server of its own.

## Trade-offs

- Memory use grows by 40 MB, in return for faster replies.
- A stale reply may be served, which is the price of skipping revalidation.
""",
    "retries.md": """\
# Retry policy

## Decision

A failed upload is retried 3 times with exponential backoff.

## Trade-offs

- Retries add latency on failure, but spare the user a manual restart.
""",
    "garden.txt": """\
Tomatoes want full sun and deep watering twice a week.

The trade-off of raised beds is that they dry out sooner.
""",
}


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
