"""Trading, in which a model can only propose orders.

The `pipeline` takes a `proposal` through validation, the `risk` engine and the policy to a `trade_result`, with an
audit record at each stage. The `ledger` stores those and the `positions`. `paper_trading` fills orders from `prices`.
`live_trading` sends them to an `exchange`, one of the `supported_exchanges`, and keeps stop orders there.
"""

import json
from pathlib import Path
from typing import Any

from strut.plugin import Command, InputError, Plugin

FIELDS = {"id", "symbol", "side", "quantity", "stop", "leverage", "reason"}
LARGEST_PROPOSAL = 100_000


def _from_file(arguments: dict[str, Any]) -> dict[str, Any]:
    """Numbers stay text, so that none passes through a float."""
    from strut.base.decoding import decode
    from strut.base.errors import Unreadable

    if not (file := Path(arguments.pop("file")).expanduser()).exists() or file.is_dir():
        raise InputError(f"There is no file {file}.")
    try:
        with file.open("rb") as opened:
            text = decode(opened.read(LARGEST_PROPOSAL))
        given = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError, Unreadable) as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InputError(f"{file} must hold one object, with a symbol, a side, a quantity and a stop.")
    fields = {name: given[name] for name in given.keys() & FIELDS}
    return _with_prices(arguments) | fields | {"ignored": sorted(given.keys() - FIELDS)}


def _with_prices(arguments: dict[str, Any]) -> dict[str, Any]:
    return arguments | (
        {"prices": str(Path(arguments["prices"]).expanduser().absolute())} if "prices" in arguments else {}
    )


_PRICES = {"prices": "A CSV file with the columns symbol and price, and optionally time."}

PLUGIN = Plugin(
    summary="Propose trades, which code checks against your limits.",
    tools="strut.domains.trading.tools:tools",
    examples=("buy or sell some of this stock or coin", "close the position", "what are my positions and today's loss"),
    applies=lambda workspace, settings: bool(settings),
    commands=(
        Command(
            "propose",
            "Check and place the order in FILE, a JSON object with symbol, side, quantity and stop.\n\n"
            "Example: strut trade propose order.json --prices prices.csv",
            ["file"],
            _PRICES,
            prepare=_from_file,
            has_failed=lambda output: output["status"] in {"rejected", "unknown"} or bool(output["warnings"]),
        ),
        Command(
            "status",
            "Show the positions and the day's loss, execute stops, and settle open orders.\n\nExample: strut trade status",
            (),
            _PRICES,
            _with_prices,
            has_failed=lambda output: bool(output["warnings"]),
        ),
        Command(
            "write-off",
            "Record SYMBOL as closed, after you closed it at the exchange yourself. Needs your approval.\n\n"
            "Example: strut trade write-off BTC/USDT --price 64000",
            ["symbol"],
            {"price": "The price at which it was closed. Default: the last known price."},
        ),
        Command(
            "audit",
            "List the latest audit records.\n\nExample: strut trade audit --limit 20",
            (),
            {"limit": "Default: 50."},
        ),
        Command(
            "halt",
            "Turn on the kill switch: from now on orders may only close positions.\n\nExample: strut trade halt",
            ["reason?"],
        ),
        Command("release", "Turn off the kill switch. Needs your approval.\n\nExample: strut trade release"),
    ),
)
