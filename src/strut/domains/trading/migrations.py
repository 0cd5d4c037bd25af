"""The schema versions of `trading.db`. Amounts are stored as text, and never pass through a float."""

MIGRATIONS = [
    """
    CREATE TABLE orders (key TEXT PRIMARY KEY, account TEXT NOT NULL, symbol TEXT NOT NULL, quantity TEXT NOT NULL, stop TEXT,
                         price TEXT NOT NULL, closes INTEGER NOT NULL, state TEXT NOT NULL, since REAL NOT NULL,
                         filled TEXT NOT NULL DEFAULT '0', fee TEXT NOT NULL DEFAULT '0');
    CREATE INDEX open_orders ON orders (account) WHERE state IN ('reserved', 'sent');
    CREATE TABLE positions (account TEXT, symbol TEXT, quantity TEXT NOT NULL, cash TEXT NOT NULL, mark TEXT NOT NULL, stop TEXT,
                            PRIMARY KEY (account, symbol));
    CREATE TABLE days (account TEXT, day TEXT, opening TEXT NOT NULL, halt TEXT NOT NULL, PRIMARY KEY (account, day));
    CREATE TABLE switch (reason TEXT NOT NULL);
    CREATE TABLE audit (id INTEGER PRIMARY KEY, at TEXT NOT NULL, key TEXT NOT NULL, stage TEXT NOT NULL, verdict TEXT NOT NULL,
                        detail TEXT NOT NULL)
    """,
    # Version 1 had one stop for a whole position, which becomes one lot. It gave Coinbase no key, so an order that it
    # could not find there may well have been filled: its outcome is unknown again.
    """
    ALTER TABLE orders ADD COLUMN kind TEXT NOT NULL DEFAULT 'order';
    ALTER TABLE orders ADD COLUMN exchange_id TEXT;
    ALTER TABLE orders ADD COLUMN is_traceable INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE orders ADD COLUMN cost TEXT NOT NULL DEFAULT '0';
    ALTER TABLE orders ADD COLUMN fees TEXT NOT NULL DEFAULT '{}';
    UPDATE orders SET state = 'sent', is_traceable = 0 WHERE account = 'live coinbase'
        AND (state = 'sent' OR key IN (SELECT key FROM audit WHERE detail = 'it never reached the exchange'));
    DROP INDEX open_orders;
    CREATE INDEX open_orders ON orders (account) WHERE state IN ('reserved', 'sent', 'open');
    CREATE TABLE lots (id INTEGER PRIMARY KEY, account TEXT NOT NULL, symbol TEXT NOT NULL, quantity TEXT NOT NULL,
                       stop TEXT NOT NULL, since REAL NOT NULL);
    INSERT INTO lots
        SELECT NULL, account, symbol, quantity, coalesce(stop, mark),
               (SELECT coalesce(max(since), 0) FROM orders
                WHERE account = positions.account AND symbol = positions.symbol AND state = 'filled')
        FROM positions WHERE CAST(quantity AS REAL) != 0;
    CREATE TABLE symbols (account TEXT, symbol TEXT, cash TEXT NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (account, symbol));
    INSERT INTO symbols SELECT account, symbol, cash, mark FROM positions;
    DROP TABLE positions
    """,
]
