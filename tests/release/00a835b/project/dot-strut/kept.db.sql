PRAGMA journal_mode = wal;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE cited (chash TEXT PRIMARY KEY, passage TEXT NOT NULL);
INSERT INTO "cited" VALUES('chash:4018282111eeaab01fb66ea1038af060efc1cac08628969f03bb58c7447548b8','{"chash": "chash:4018282111eeaab01fb66ea1038af060efc1cac08628969f03bb58c7447548b8", "text": "# Response cache\n\n## Decision\n\nThe cache holds 10 entries. It is not safe to share between threads.", "corpus": "notes", "document": "cache.md", "path": "@HOME@/project/notes/cache.md", "title": "Response cache", "section": ["Decision"], "lines": [1, 5], "page": null, "stale": false}');
INSERT INTO "cited" VALUES('chash:e51a3bba57d658b23c196be43208d9c4fa678fc983bea7d90fad9ef0b22a12e1','{"chash": "chash:e51a3bba57d658b23c196be43208d9c4fa678fc983bea7d90fad9ef0b22a12e1", "text": "## Trade-offs\n\n- Memory use grows by 40 MB, in return for faster replies.\n- A stale reply may be served, which is the price of skipping revalidation.", "corpus": "notes", "document": "cache.md", "path": "@HOME@/project/notes/cache.md", "title": "Response cache", "section": ["Trade-offs"], "lines": [13, 16], "page": null, "stale": false}');
INSERT INTO "cited" VALUES('chash:0407a2d7a4fed43c8c6ea7840002a86b90ab4d5193eb517be66c3c0a9a22cc25','{"chash": "chash:0407a2d7a4fed43c8c6ea7840002a86b90ab4d5193eb517be66c3c0a9a22cc25", "text": "# Retry policy\n\n## Decision\n\nA failed upload is retried 3 times with exponential backoff.", "corpus": "notes", "document": "retries.md", "path": "@HOME@/project/notes/retries.md", "title": "Retry policy", "section": ["Decision"], "lines": [1, 5], "page": null, "stale": false}');
INSERT INTO "cited" VALUES('chash:2d0c0145ee1a4a6f2be221c5ac9848717b47f72ec64f899e3bdbda83cd6bf419','{"chash": "chash:2d0c0145ee1a4a6f2be221c5ac9848717b47f72ec64f899e3bdbda83cd6bf419", "text": "## Rejected alternatives\n\n### Redis\n\nThe cache lives in Redis, on a server of its own.", "corpus": "notes", "document": "cache.md", "path": "@HOME@/project/notes/cache.md", "title": "Response cache", "section": ["Rejected alternatives", "Redis"], "lines": [7, 11], "page": null, "stale": false}');
INSERT INTO "cited" VALUES('chash:5c70db8e12223ea69830d776592334ee8af1e75a31db4c97dd7bfbf68b7e487e','{"chash": "chash:5c70db8e12223ea69830d776592334ee8af1e75a31db4c97dd7bfbf68b7e487e", "text": "## Trade-offs\n\n- Retries add latency on failure, but spare the user a manual restart.", "corpus": "notes", "document": "retries.md", "path": "@HOME@/project/notes/retries.md", "title": "Retry policy", "section": ["Trade-offs"], "lines": [7, 9], "page": null, "stale": false}');
INSERT INTO "cited" VALUES('chash:fc1f02d4daf2e3f8e18880ef5c1d446c30825c2940aecd37ad951adaadf84f0d','{"chash": "chash:fc1f02d4daf2e3f8e18880ef5c1d446c30825c2940aecd37ad951adaadf84f0d", "text": "# Response cache\n\n## Decision\n\nThe cache holds 99 entries. It is not safe to share between threads.", "corpus": "notes", "document": "cache.md", "path": "@HOME@/project/notes/cache.md", "title": "Response cache", "section": ["Decision"], "lines": [1, 5], "page": null, "stale": false}');
INSERT INTO "cited" VALUES('chash:9f3631b4f674ce93ebafd6916810a8d9f8b2008610a454885dff34ad10eebfdf','{"chash": "chash:9f3631b4f674ce93ebafd6916810a8d9f8b2008610a454885dff34ad10eebfdf", "text": "Tomatoes want full sun and deep watering twice a week.\n\nThe trade-off of raised beds is that they dry out sooner.", "corpus": "notes", "document": "garden.txt", "path": "@HOME@/project/notes/garden.txt", "title": "garden", "section": [], "lines": [1, 3], "page": null, "stale": false}');
CREATE TABLE corpora (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
INSERT INTO "corpora" VALUES('notes','{"root": "notes", "members": ["."], "include": [], "exclude": []}');
CREATE TABLE extracted (content TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
                            PRIMARY KEY (content, key)) WITHOUT ROWID;
INSERT INTO "extracted" VALUES('616fdabdb5223dada452a3dc78680409 ','field','"software"');
INSERT INTO "extracted" VALUES('9a130b0d2f9d8ec0fa8e88e8f204c279 ','field','"software"');
INSERT INTO "extracted" VALUES('9cf579d05009bfd6fce1ab2490a09cc4 ','field','"garden"');
CREATE TABLE links (source_corpus TEXT NOT NULL, source TEXT NOT NULL, target_corpus TEXT NOT NULL,
                        target TEXT NOT NULL, type TEXT NOT NULL,
                        PRIMARY KEY (source_corpus, source, target_corpus, target, type));
INSERT INTO "links" VALUES('notes','cache.md','notes','retries.md','supersedes');
CREATE TABLE plan_runs (run TEXT PRIMARY KEY, plan TEXT NOT NULL, failed INTEGER NOT NULL) WITHOUT ROWID
    ;
INSERT INTO "plan_runs" VALUES('20261229-105307-828392','c12e484f64730712de6ce5fa3dbb6f2ce94d81a0df9b4317bbb0a5ef64b59fe0',0);
INSERT INTO "plan_runs" VALUES('20261229-105314-94b41f','335b8bc6c866d2ffb35c2756d454adba0e11951ee636ba8b91e45df49e28cf76',0);
INSERT INTO "plan_runs" VALUES('20261229-105319-cf5f0c','cbe47833a20664200a157cda0836079e589e821e94b25060dd0b4b4a860b45c8',0);
INSERT INTO "plan_runs" VALUES('20261229-105328-889e1d','205568be6e0da424350595fe24b5af2480395d8adea6564bdd7434f84c17ffa6',0);
COMMIT;
