import json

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


def rfc(number, title, status, kind, created, author, requires=None, body="Nothing more."):
    head = {"title": title, "status": status, "type": kind, "created": created, "author": author, "requires": requires}
    lines = "".join(f"{key}: {value}\n" for key, value in head.items() if value)
    return {f"rfc-{number}.md": f"---\n{lines}---\n\n{body}\n"}


RFCS = {
    **rfc(101, "Wire format", "Final", "Protocol", "2019-03-01", "Ada Moss", body="Frames carry a checksum."),
    **rfc(102, "Handshake", "Final (amended)", "Protocol", "2020-07-15", "Ada Moss, Ben Okoro", "101"),
    **rfc(
        103, "Resumption", "Draft", "Protocol", "2020-11-02", "Ben Okoro", "101, 102", "Tickets replace the checksums."
    ),
    **rfc(104, "Release process", "Final", "Process", "2021-01-20", "Cy Lund"),
    **rfc(105, "Compression", "Withdrawn", "Protocol", "2021-05-05", "Cy Lund, Ada Moss, Ben Okoro", "103, 999"),
    **rfc(106, "Placeholder", "Draft", None, None, None),
}
ORDERS = """\
id,city,product,amount,paid
1,"Portland, OR",Tea,10,true
2,"Portland, OR",Coffee,20.5,false
3,Oslo,tea,30,true
4,Oslo,Coffee,n/a,true
"""
ATTACKS = {
    "script": "<script>document.title='ran'</script>",
    "image": "<img src=x onerror=document.title='ran'>",
    "markup": "[bold red]loud[/] [/tmp/a] [@click=app.quit]x[/]",
    "formula": "=HYPERLINK(A1)",
}
LINKS = "![a](picture.png) and [a](javascript:document.title='ran')"
ESCAPES = "\x1b]0;title\x07\x1b[2J\u202e"
HOSTILE = {
    "[bold].md": "# Widgets\n\n"
    + "\n\n".join(f"A widget holds {each} too." for each in [*ATTACKS.values(), LINKS, ESCAPES]),
    **{f"{name}.md": f"---\nlabel: {json.dumps(text)}\n---\n\nNothing.\n" for name, text in ATTACKS.items()},
}


def tree(folder):
    """All that is in a folder, less Strut's own: each name with its mode and its bytes or target."""
    paths = (path for path in folder.rglob("*") if ".strut" not in path.relative_to(folder).parts)
    return {
        path.relative_to(folder).as_posix(): (
            path.lstat().st_mode,
            str(path.readlink()) if path.is_symlink() else path.read_bytes() if path.is_file() else None,
        )
        for path in paths
    }
