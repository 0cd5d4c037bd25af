PRAGMA journal_mode = wal;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE contents (digest TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
INSERT INTO "contents" VALUES('478770ffa5be6b3f2ed1b88f7b3d8720e71fdcadabc6a0023871150c9a530729',compress('limit = 2
'));
INSERT INTO "contents" VALUES('60d1ff31afd06761b3bea9d55dd21960329fcc734e7a63ddccf96f5280d3ef1a',compress('limit = 1
'));
INSERT INTO "contents" VALUES('a07219764af338a96455bf5ce10c5080e6ca79286196bfa9d60301adc19f9157',compress('first draft
'));
INSERT INTO "contents" VALUES('247bca52de1521edd682b2ec252bf0b823d04fcd8342d9c69d3107b04d4cdf2d',compress('deleted by the command that was killed
'));
INSERT INTO "contents" VALUES('4b4edf2319b724fc9be9aea0622c589185a0cd4e64b9fcafd76647420e8c45be',compress('deleted by a command
'));
INSERT INTO "contents" VALUES('450cb7d5e99894b8c15780c83ae06b567f4248ea42617582f9edf8be0a4f15ae',compress('Tomatoes want full sun and deep watering twice a week.

The trade-off of raised beds is that they dry out sooner.
'));
INSERT INTO "contents" VALUES('7ebd8f9f32ed55d83822ecafc709913c3fce3bfdc7fb3fd27223804aa9480168',compress('# Retry policy

## Decision

A failed upload is retried 3 times with exponential backoff.

## Trade-offs

- Retries add latency on failure, but spare the user a manual restart.
'));
INSERT INTO "contents" VALUES('5e5f6708816482a498e189047b35909e3cde37c1e6caeed0c650b398a37fb707',compress('# Response cache

## Decision

The cache holds 99 entries. It is not safe to share between threads.

## Rejected alternatives

### Redis

The cache lives in Redis, on a server of its own.

## Trade-offs

- Memory use grows by 40 MB, in return for faster replies.
- A stale reply may be served, which is the price of skipping revalidation.
'));
INSERT INTO "contents" VALUES('20c206befd3f5cf2c9db15e947fa1636fcff9373904121dbeb7a47a7d0199f53',compress('raised
'));
INSERT INTO "contents" VALUES('2b0014e66f864580e34aef0c265bf70a68f64efdec2a2e3d9a894a4e4bdcaf3b',compress('second draft
'));
INSERT INTO "contents" VALUES('7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c',compress('new
'));
INSERT INTO "contents" VALUES('2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806',compress('one
'));
INSERT INTO "contents" VALUES('27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a',compress('two
'));
CREATE TABLE deltas (effect INTEGER NOT NULL REFERENCES effects ON DELETE CASCADE, name BLOB NOT NULL,
                         before TEXT NOT NULL, after TEXT NOT NULL);
INSERT INTO "deltas" VALUES(1,CAST('limits.txt' AS BLOB),'100644 60d1ff31afd06761b3bea9d55dd21960329fcc734e7a63ddccf96f5280d3ef1a','100644 478770ffa5be6b3f2ed1b88f7b3d8720e71fdcadabc6a0023871150c9a530729');
INSERT INTO "deltas" VALUES(2,CAST('log.txt' AS BLOB),'0 ','100644 20c206befd3f5cf2c9db15e947fa1636fcff9373904121dbeb7a47a7d0199f53');
INSERT INTO "deltas" VALUES(3,CAST('draft.txt' AS BLOB),'100644 a07219764af338a96455bf5ce10c5080e6ca79286196bfa9d60301adc19f9157','100644 2b0014e66f864580e34aef0c265bf70a68f64efdec2a2e3d9a894a4e4bdcaf3b');
INSERT INTO "deltas" VALUES(4,CAST('draft.txt' AS BLOB),'100644 2b0014e66f864580e34aef0c265bf70a68f64efdec2a2e3d9a894a4e4bdcaf3b','100644 a07219764af338a96455bf5ce10c5080e6ca79286196bfa9d60301adc19f9157');
INSERT INTO "deltas" VALUES(5,CAST('out' AS BLOB),'0 ','40755 ');
INSERT INTO "deltas" VALUES(5,CAST('old.txt' AS BLOB),'100644 4b4edf2319b724fc9be9aea0622c589185a0cd4e64b9fcafd76647420e8c45be','0 ');
INSERT INTO "deltas" VALUES(5,CAST('out/new.txt' AS BLOB),'0 ','100644 7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c');
INSERT INTO "deltas" VALUES(6,CAST('one.txt' AS BLOB),'0 ','100644 2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806');
INSERT INTO "deltas" VALUES(7,CAST('two.txt' AS BLOB),'0 ','100644 27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a');
CREATE TABLE effects (id INTEGER PRIMARY KEY, run TEXT NOT NULL, call TEXT NOT NULL, open TEXT);
INSERT INTO "effects" VALUES(1,'20261229-105336-a21764','87c68c6bdf5e01b13285e441a9b55de1',NULL);
INSERT INTO "effects" VALUES(2,'20261229-105336-a21764','ba20cfeb138be08d58200ad20806ec35',NULL);
INSERT INTO "effects" VALUES(3,'20261229-105340-d4b7f7','430dc78e640f70cb10c9c600e583bbba',NULL);
INSERT INTO "effects" VALUES(4,'20261229-105344-cdf9fb','6a3eb0b67693c9cb5c6fed9eda5b8f89',NULL);
INSERT INTO "effects" VALUES(5,'20261229-105346-1cef11','53bb855a4be9221fb9a696ffbccca7c8',NULL);
INSERT INTO "effects" VALUES(6,'20261229-105348-8594a1','c8052d72cf4e8ecbd785585d45b210f4',NULL);
INSERT INTO "effects" VALUES(7,'20261229-105348-8594a1','27b2c15f8378558f0fc480c8b5e50a48',NULL);
INSERT INTO "effects" VALUES(8,'20261229-105354-bce627','838f4350876ae60fb2f8917981dc21a4','[[".git", ".strut"], [], []]');
CREATE TABLE folders (name BLOB PRIMARY KEY, signature TEXT NOT NULL, entries TEXT NOT NULL);
INSERT INTO "folders" VALUES(CAST('notes/' AS BLOB),'2299511297 371058918753025595','{"garden.txt": [[33188, 114, 1798541566880080051, 1798541566880080051, 10232398], "100644 450cb7d5e99894b8c15780c83ae06b567f4248ea42617582f9edf8be0a4f15ae"], "retries.md": [[33188, 177, 1798541566880010120, 1798541566880010120, 10232397], "100644 7ebd8f9f32ed55d83822ecafc709913c3fce3bfdc7fb3fd27223804aa9480168"], "cache.md": [[33188, 339, 1798541591932317532, 1798541591932317532, 10232396], "100644 5e5f6708816482a498e189047b35909e3cde37c1e6caeed0c650b398a37fb707"]}');
INSERT INTO "folders" VALUES(X'','500893186 3864742734843654161','{"log.txt": [[33188, 7, 1798541617304021523, 1798541617304021523, 10224309], "100644 20c206befd3f5cf2c9db15e947fa1636fcff9373904121dbeb7a47a7d0199f53"], "draft.txt": [[33188, 12, 1798541624270754582, 1798541624272021825, 10224339], "100644 a07219764af338a96455bf5ce10c5080e6ca79286196bfa9d60301adc19f9157"], "notes": [[16877, 0, 0, 0, 0], "40755 "], ".git": [[16877, 0, 0, 0, 0], "40755 ?"], "two.txt": [[33188, 4, 1798541629263611460, 1798541629272022042, 10224276], "100644 27dd8ed44a83ff94d557f9fd0412ed5a8cbca69ea04922d88c01184a07300a5a"], "one.txt": [[33188, 4, 1798541629198508226, 1798541629200022039, 10224267], "100644 2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806"], ".strut": [[16832, 0, 0, 0, 0], "40700 ?"], "out": [[16877, 0, 0, 0, 0], "40755 "], "scrap.txt": [[33188, 39, 1798541566880345529, 1798541566880345529, 10224336], "100644 247bca52de1521edd682b2ec252bf0b823d04fcd8342d9c69d3107b04d4cdf2d"], "limits.txt": [[33188, 10, 1798541617140485107, 1798541617140485107, 10224274], "100644 478770ffa5be6b3f2ed1b88f7b3d8720e71fdcadabc6a0023871150c9a530729"]}');
INSERT INTO "folders" VALUES(CAST('out/' AS BLOB),'4139062442 6288249902946284292','{"new.txt": [[33188, 4, 1798541626840021937, 1798541626840021937, 10314388], "100644 7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c"]}');
CREATE INDEX signatures ON folders (name, signature);
CREATE INDEX effects_by_call ON effects (call);
CREATE INDEX open_effects ON effects (open) WHERE open IS NOT NULL;
CREATE INDEX deltas_by_effect ON deltas (effect)
    ;
COMMIT;
