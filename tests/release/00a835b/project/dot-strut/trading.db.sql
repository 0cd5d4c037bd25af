PRAGMA journal_mode = wal;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE audit (id INTEGER PRIMARY KEY, at TEXT NOT NULL, key TEXT NOT NULL, stage TEXT NOT NULL, verdict TEXT NOT NULL,
                        detail TEXT NOT NULL);
INSERT INTO "audit" VALUES(1,'2026-12-29T10:53:04+00:00','0093f9caf6a2820e54240c1d852f52ac','proposal','received','{"symbol":"ACME","side":"buy","quantity":"2","stop":"90","id":"first","prices":"@HOME@/project/../prices.csv"}');
INSERT INTO "audit" VALUES(2,'2026-12-29T10:53:04+00:00','0093f9caf6a2820e54240c1d852f52ac','validation','passed','buy 2 ACME at 100');
INSERT INTO "audit" VALUES(3,'2026-12-29T10:53:04+00:00','0093f9caf6a2820e54240c1d852f52ac','risk','passed','the exposure before it is 0.00');
INSERT INTO "audit" VALUES(4,'2026-12-29T10:53:04+00:00','0093f9caf6a2820e54240c1d852f52ac','policy','passed','paper trading needs no approval');
INSERT INTO "audit" VALUES(5,'2026-12-29T10:53:04+00:00','0093f9caf6a2820e54240c1d852f52ac','execution','filled','buy 2 ACME at 100, for a fee of 0.2');
CREATE TABLE days (account TEXT, day TEXT, opening TEXT NOT NULL, halt TEXT NOT NULL, PRIMARY KEY (account, day));
INSERT INTO "days" VALUES('paper','2026-12-29','0','');
CREATE TABLE orders (key TEXT PRIMARY KEY, account TEXT NOT NULL, symbol TEXT NOT NULL, quantity TEXT NOT NULL, stop TEXT,
                         price TEXT NOT NULL, closes INTEGER NOT NULL, state TEXT NOT NULL, since REAL NOT NULL,
                         filled TEXT NOT NULL DEFAULT '0', fee TEXT NOT NULL DEFAULT '0');
INSERT INTO "orders" VALUES('0093f9caf6a2820e54240c1d852f52ac','paper','ACME','2','90','100',0,'filled',1.7985415845755734444e+09,'2','0.2');
CREATE TABLE positions (account TEXT, symbol TEXT, quantity TEXT NOT NULL, cash TEXT NOT NULL, mark TEXT NOT NULL, stop TEXT,
                            PRIMARY KEY (account, symbol));
INSERT INTO "positions" VALUES('paper','ACME','2','-200.2','100','90');
CREATE TABLE switch (reason TEXT NOT NULL);
CREATE INDEX open_orders ON orders (account) WHERE state IN ('reserved', 'sent');
COMMIT;
