"""Write a message as Outlook saves it: properties in the streams of a compound file."""

import struct
from datetime import UTC, datetime

SECTOR, SMALL_SECTOR, SMALLEST_STREAM = 512, 64, 4096
END, FREE, OF_THE_TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
SUBJECT, SENT, SENDER, SENDER_ADDRESS, BODY, RICH_TEXT, HTML = 0x37, 0x39, 0xC1A, 0xC1F, 0x1000, 0x1009, 0x1013
NAME, ADDRESS, RECIPIENT_TYPE, CODE_PAGE = 0x3001, 0x3003, 0xC15, 0x3FDE
CONTENT, METHOD, FILE_NAME = 0x3701, 0x3705, 0x3707

USUAL = {
    SUBJECT: "Boiler",
    SENT: datetime(2024, 5, 7, 9, 30, tzinfo=UTC),
    SENDER: "Ada Lee",
    SENDER_ADDRESS: "ada@example.com",
}


def outlook_message(properties, recipients=(), attachments=()):
    root = _streams(USUAL | properties, 32)
    for kind, items in (("recip", recipients), ("attach", attachments)):
        root |= {f"__{kind}_version1.0_#{at:08X}": _streams(item, 8) for at, item in enumerate(items)}
    return _compound_file(root)


def _streams(properties, header_size):
    streams, table = {}, bytes(header_size)
    for key, value in properties.items():
        kind = {int: 0x3, datetime: 0x40, str: 0x1F, bytes: 0x102}[type(value)]
        number = value if kind == 0x3 else (int(value.timestamp()) + 11_644_473_600) * 10**7 if kind == 0x40 else 0
        if isinstance(value, str | bytes):
            streams[f"__substg1.0_{key:04X}{kind:04X}"] = value.encode("utf-16-le") if kind == 0x1F else value
        table += struct.pack("<HHIQ", kind, key, 0, number)
    return streams | {"__properties_version1.0": table}


class _Sectors:
    def __init__(self, size):
        self.size, self.data, self.following = size, b"", []

    def add(self, data):
        """The first of the sectors that hold it."""
        first, count = len(self.following), -(-len(data) // self.size)
        self.data += data.ljust(count * self.size, b"\0")
        self.following += [*range(first + 1, first + count), END][:count]
        return first if count else END

    def table(self):
        return struct.pack(f"<{len(self.following)}I", *self.following).ljust(SECTOR, b"\xff")


def _compound_file(root):
    """Of up to 7 MB, so that the header lists all the sectors of its table."""
    large, small, entries = _Sectors(SECTOR), _Sectors(SMALL_SECTOR), [b""]

    def entry(name, kind, sibling, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, FREE, sibling, child, start, size)

    def add(storage):
        sibling = FREE
        for name, value in storage.items():
            if isinstance(value, dict):
                entries.append(entry(name, 1, sibling, add(value), 0, 0))
            else:
                start = (small if len(value) < SMALLEST_STREAM else large).add(value)
                entries.append(entry(name, 2, sibling, FREE, start, len(value)))
            sibling = len(entries) - 1
        return sibling

    entries[0] = entry("Root Entry", 5, FREE, add(root), large.add(small.data), len(small.data))
    directory, small_table = large.add(b"".join(entries)), large.add(small.table())
    first, count = len(large.following), -(-len(large.following) // (SECTOR // 4 - 1))
    places = (count, directory, 0, SMALLEST_STREAM, small_table, 1, END, 0, *range(first, first + count))
    large.following += [OF_THE_TABLE] * count
    header = struct.pack(
        f"<8s16x5H10x{len(places)}I", bytes.fromhex("D0CF11E0A1B11AE1"), 0x3E, 3, 0xFFFE, 9, 6, *places
    )
    return header.ljust(SECTOR, b"\xff") + large.data + large.table().ljust(count * SECTOR, b"\xff")
