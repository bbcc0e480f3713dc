-- A ledger of format 4, as cos 0.1.0 left it with four sessions running.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'cos','m001_loads','2027-01-02 15:44:44.480795+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'cos','m002_gate','2027-01-02 15:44:44.483499+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'cos','m003_errands','2027-01-02 15:44:44.484397+00:00');
INSERT INTO "_sqlite_migrations" VALUES(4,'cos','m004_claims','2027-01-02 15:44:44.487449+00:00');
CREATE TABLE agents (
            consumer TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, root TEXT NOT NULL,
            transcript TEXT NOT NULL, started REAL NOT NULL, seen REAL NOT NULL, ended INTEGER NOT NULL,
            attended INTEGER NOT NULL, unattended INTEGER NOT NULL, away INTEGER NOT NULL, window INTEGER NOT NULL,
            version INTEGER NOT NULL, gate TEXT NOT NULL, state TEXT NOT NULL, marks TEXT NOT NULL,
            PRIMARY KEY (session, agent, consumer)
        );
INSERT INTO "agents" VALUES('claude-code','open','open','{root}','{home}/open.jsonl',1.79890468448832249641e+09,1.79890468463558602331e+09,0,0,0,0,0,4,'open','{"task": {"intent": "", "target": "Mail is retried", "roots": ["net:retry"], "paths": [], "commands": [], "unattended": false}}','{"page_size": 0, "announced": false, "anchored_in": "t0", "approved_in": "", "denied": [], "others": [], "rounds": 1, "checked": "t0", "landmark": "", "away": false, "slots_told": 0, "round": "", "cycles": 1, "cycle_from": 0, "level": 0, "state_stamps": [0, 0], "state_sums": [0, 0], "read_to": 0, "running": [], "audit_from": 0}');
INSERT INTO "agents" VALUES('claude-code','waiting','waiting','{root}','{home}/waiting.jsonl',1.79890468467011165618e+09,1.79890468477977442745e+09,0,1,0,0,0,3,'waiting','{"task": {"intent": "", "target": "Commit", "roots": ["git:commit"], "paths": [], "commands": [], "unattended": false}}','{"page_size": 0, "announced": false, "anchored_in": "", "approved_in": "", "denied": [], "others": [], "rounds": 0, "checked": "", "landmark": "", "away": false, "slots_told": 0, "round": "", "cycles": 0, "cycle_from": 0, "level": 0, "state_stamps": [0, 0], "state_sums": [0, 0], "read_to": 0, "running": [], "audit_from": 0}');
INSERT INTO "agents" VALUES('claude-code','loading','loading','{root}','{home}/loading.jsonl',1.7989046847998478413e+09,1.79890468488768482204e+09,0,0,0,0,0,2,'loading','{"task": {"intent": "", "target": "", "roots": ["net:retry"], "paths": [], "commands": [], "unattended": false}, "pending": {"pin": "c688d5c3618f", "missing": [1], "pushed": [], "offset": 0, "proven": true}, "approved": true}','{"page_size": 0, "announced": false, "anchored_in": "t0", "approved_in": "", "denied": [], "others": [], "rounds": 0, "checked": "", "landmark": "", "away": false, "slots_told": 0, "round": "", "cycles": 0, "cycle_from": 0, "level": 0, "state_stamps": [0, 0], "state_sums": [0, 0], "read_to": 0, "running": [], "audit_from": 0}');
INSERT INTO "agents" VALUES('claude-code','raised','raised','{root}','{home}/raised.jsonl',1.79890468491264128689e+09,1.7989046852557764053e+09,0,0,0,0,0,2,'raised','{"pending": null}','{"page_size": 0, "announced": false, "anchored_in": "", "approved_in": "", "denied": [], "others": [], "rounds": 0, "checked": "", "landmark": "", "away": false, "slots_told": 1, "round": "", "cycles": 0, "cycle_from": 0, "level": 0, "state_stamps": [0, 0], "state_sums": [0, 0], "read_to": 0, "running": [], "audit_from": 0}');
CREATE TABLE calls (
            agent TEXT NOT NULL, call TEXT NOT NULL, root TEXT NOT NULL, started REAL NOT NULL, ended REAL,
            shut INTEGER NOT NULL, words TEXT NOT NULL, PRIMARY KEY (agent, call)
        );
CREATE TABLE claims (
            session TEXT NOT NULL, pattern TEXT NOT NULL, glob TEXT NOT NULL, folder TEXT NOT NULL,
            suffix TEXT NOT NULL, regex TEXT NOT NULL, lease REAL NOT NULL, expires REAL NOT NULL,
            named TEXT NOT NULL, PRIMARY KEY (session, pattern, glob)
        );
INSERT INTO "claims" VALUES('raised','docs/**','docs/**','docs/','','^(?s:docs(?=[/])(?:(?!(?:[/]|^)(?:\.{1,2})(?:\Z|[/])).)*?(?:^|\Z|[/]+))\Z',1800.0,1.79890648509040164946e+09,'docs/**');
CREATE TABLE deliveries (pin TEXT PRIMARY KEY, agent TEXT NOT NULL, delivery TEXT NOT NULL);
INSERT INTO "deliveries" VALUES('35a35a891777','claude-code open open','{"pin": "35a35a891777", "size": 28000, "pages": [{"text": "COS_DELIVERY 35a35a891777 page 1 of 1\nTarget: Mail is retried\n\nFile: rules/net.rules.md\n## Network calls > Retry with backoff [#net:retry][tested][required]\nPaths: `src/jobs/**`, `*.{proto,graphql}`\nWhen: the call is idempotent.\nOtherwise: [#net:fail-fast]\n\nRetry three times at most, and log each try as [#log:structured] says.\nFor background, see [timeouts](#net:timeouts).\n\n- [try] Add jitter, as [#net:jitter] says.\n\n### Give up visibly [#net:give-up][tested][required]\nRaise the last error.\n\n## Fail fast [#net:fail-fast]\nReport the first failure.\n\n## Jitter [#net:jitter]\nUp to half of the wait.\n\nFile: rules/log.rules.md\n# Structured logs [#log:structured]\nLog key and value pairs.\n\nSize: 5 rules, 355 bytes, about 89 tokens.\nWhen you act on a rule, cite its id in your message. When the task closes, offer any rule that you found missing: `cos propose --help`.\n\nCOS_END page 1 of 1", "chunks": [{"name": "net:retry", "hash": "2bbe1dda473cddc4", "start": 126, "end": 419}, {"name": "net:give-up", "hash": "a8ed2c1950e75990", "start": 441, "end": 495}, {"name": "net:fail-fast", "hash": "e582ec75ae21eac8", "start": 510, "end": 552}, {"name": "net:jitter", "hash": "80bb2d8c19c0c38d", "start": 564, "end": 601}, {"name": "log:structured", "hash": "f0281b0e714d0afb", "start": 646, "end": 688}]}], "notes": []}');
INSERT INTO "deliveries" VALUES('35579e707099','claude-code waiting waiting','{"pin": "35579e707099", "size": 28000, "pages": [{"text": "COS_DELIVERY 35579e707099 page 1 of 1 {\"target\": \"Commit\", \"roots\": [\"git:commit\"], \"asked\": [\"git:commit\"], \"session\": \"waiting\"}\nTarget: Commit\n\nFile: rules/log.rules.md\n# Commits [#git:commit]\nCommands: `git commit`\n\nWrite the subject in the imperative.\n\nSize: 1 rule, 60 bytes, about 15 tokens.\nWhen you act on a rule, cite its id in your message. When the task closes, offer any rule that you found missing: `cos propose --help`.\nWhen you have every page, show the user the target, once, and stop. Edits wait for their reply.\n\nCOS_END page 1 of 1", "chunks": [{"name": "git:commit", "hash": "8a737cc73237a56c", "start": 182, "end": 256}]}], "notes": []}');
INSERT INTO "deliveries" VALUES('c688d5c3618f','claude-code loading loading','{"pin": "c688d5c3618f", "size": 28000, "pages": [{"text": "COS_DELIVERY c688d5c3618f page 1 of 1 {\"roots\": [\"net:retry\"], \"asked\": [\"net:retry\"], \"session\": \"loading\"}\nFile: rules/net.rules.md\n## Network calls > Retry with backoff [#net:retry][tested][required]\nPaths: `src/jobs/**`, `*.{proto,graphql}`\nWhen: the call is idempotent.\nOtherwise: [#net:fail-fast]\n\nRetry three times at most, and log each try as [#log:structured] says.\nFor background, see [timeouts](#net:timeouts).\n\n- [try] Add jitter, as [#net:jitter] says.\n\n### Give up visibly [#net:give-up][tested][required]\nRaise the last error.\n\n## Fail fast [#net:fail-fast]\nReport the first failure.\n\n## Jitter [#net:jitter]\nUp to half of the wait.\n\nFile: rules/log.rules.md\n# Structured logs [#log:structured]\nLog key and value pairs.\n\nSize: 5 rules, 355 bytes, about 89 tokens.\nWhen you act on a rule, cite its id in your message. When the task closes, offer any rule that you found missing: `cos propose --help`.\n\nCOS_END page 1 of 1", "chunks": [{"name": "net:retry", "hash": "2bbe1dda473cddc4", "start": 172, "end": 465}, {"name": "net:give-up", "hash": "a8ed2c1950e75990", "start": 487, "end": 541}, {"name": "net:fail-fast", "hash": "e582ec75ae21eac8", "start": 556, "end": 598}, {"name": "net:jitter", "hash": "80bb2d8c19c0c38d", "start": 610, "end": 647}, {"name": "log:structured", "hash": "f0281b0e714d0afb", "start": 692, "end": 734}]}], "notes": []}');
CREATE TABLE errands (key TEXT PRIMARY KEY, at REAL NOT NULL);
CREATE TABLE facts (
            key TEXT NOT NULL UNIQUE, at REAL NOT NULL, consumer TEXT NOT NULL, session TEXT NOT NULL,
            agent TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL, detail TEXT NOT NULL
        );
INSERT INTO "facts" VALUES('claude-code open 34051322 asked net:retry',1.79890468455822610856e+09,'claude-code','open','open','asked','net:retry','34051322');
INSERT INTO "facts" VALUES('65c4d53e29ec602e',1.7989046846153070926e+09,'claude-code','open','open','edit','src/jobs/a.py','');
INSERT INTO "facts" VALUES('claude-code open 34051322 governed net:retry',1.79890468461551809309e+09,'claude-code','open','open','governed','net:retry','34051322');
INSERT INTO "facts" VALUES('44e452b0ebe8c0c6',1.79890468464769864081e+09,'claude-code','open','open','compaction','','');
INSERT INTO "facts" VALUES('claude-code waiting 49782b9b asked git:commit',1798904684.72737,'claude-code','waiting','waiting','asked','git:commit','49782b9b');
INSERT INTO "facts" VALUES('claude-code loading  asked net:retry',1.79890468485715317725e+09,'claude-code','loading','loading','asked','net:retry','');
CREATE TABLE holdings (agent TEXT PRIMARY KEY, rules TEXT NOT NULL);
INSERT INTO "holdings" VALUES('claude-code open open','{"net:retry": ["2bbe1dda473cddc4", "t0"], "net:give-up": ["a8ed2c1950e75990", "t0"], "net:fail-fast": ["e582ec75ae21eac8", "t0"], "net:jitter": ["80bb2d8c19c0c38d", "t0"], "log:structured": ["f0281b0e714d0afb", "t0"]}');
INSERT INTO "holdings" VALUES('claude-code waiting waiting','{"git:commit": ["8a737cc73237a56c", "t0"]}');
CREATE TABLE load_rules (
            load INTEGER NOT NULL REFERENCES loads, position INTEGER NOT NULL, rule TEXT NOT NULL,
            hash TEXT NOT NULL, via TEXT NOT NULL, source TEXT NOT NULL, bytes INTEGER NOT NULL,
            PRIMARY KEY (load, position)
        ) WITHOUT ROWID;
INSERT INTO "load_rules" VALUES(1,0,'net:retry','2bbe1dda473cddc4','root','',262);
INSERT INTO "load_rules" VALUES(1,1,'net:give-up','a8ed2c1950e75990','child','net:retry',21);
INSERT INTO "load_rules" VALUES(1,2,'net:fail-fast','e582ec75ae21eac8','requires','net:retry',25);
INSERT INTO "load_rules" VALUES(1,3,'net:jitter','80bb2d8c19c0c38d','requires','net:retry',23);
INSERT INTO "load_rules" VALUES(1,4,'log:structured','f0281b0e714d0afb','requires','net:retry',24);
INSERT INTO "load_rules" VALUES(2,0,'net:retry','2bbe1dda473cddc4','root','',262);
INSERT INTO "load_rules" VALUES(2,1,'net:give-up','a8ed2c1950e75990','child','net:retry',21);
INSERT INTO "load_rules" VALUES(2,2,'net:fail-fast','e582ec75ae21eac8','requires','net:retry',25);
INSERT INTO "load_rules" VALUES(2,3,'net:jitter','80bb2d8c19c0c38d','requires','net:retry',23);
INSERT INTO "load_rules" VALUES(2,4,'log:structured','f0281b0e714d0afb','requires','net:retry',24);
INSERT INTO "load_rules" VALUES(3,0,'git:commit','8a737cc73237a56c','root','',60);
INSERT INTO "load_rules" VALUES(4,0,'net:retry','2bbe1dda473cddc4','root','',262);
INSERT INTO "load_rules" VALUES(4,1,'net:give-up','a8ed2c1950e75990','child','net:retry',21);
INSERT INTO "load_rules" VALUES(4,2,'net:fail-fast','e582ec75ae21eac8','requires','net:retry',25);
INSERT INTO "load_rules" VALUES(4,3,'net:jitter','80bb2d8c19c0c38d','requires','net:retry',23);
INSERT INTO "load_rules" VALUES(4,4,'log:structured','f0281b0e714d0afb','requires','net:retry',24);
CREATE TABLE loads (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, at REAL NOT NULL,
            consumer TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, kind TEXT NOT NULL,
            intent TEXT NOT NULL, target TEXT NOT NULL, mode TEXT NOT NULL, roots TEXT NOT NULL,
            routed INTEGER NOT NULL, proof TEXT NOT NULL, bytes INTEGER NOT NULL
        );
INSERT INTO "loads" VALUES(1,'1938db432572',1798904684.59304,'claude-code','open','open','anchor','','Mail is retried','attended','["net:retry"]',0,'verified',355);
INSERT INTO "loads" VALUES(2,'35a35a891777',1.79890468464793109896e+09,'claude-code','open','open','restore','','Mail is retried','attended','[]',0,'verified',355);
INSERT INTO "loads" VALUES(3,'35579e707099',1.79890468475958180427e+09,'claude-code','waiting','waiting','anchor','','Commit','attended','["git:commit"]',0,'verified',60);
INSERT INTO "loads" VALUES(4,'c688d5c3618f',1.79890468489124822617e+09,'claude-code','loading','loading','anchor','','','attended','["net:retry"]',0,'pending',355);
CREATE TABLE slots (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, path TEXT NOT NULL, note TEXT NOT NULL,
            author TEXT NOT NULL, told TEXT NOT NULL, closed REAL
        );
INSERT INTO "slots" VALUES(1,1.79890468523268365862e+09,'docs/a.md','Please mend','raised','raised',NULL);
CREATE TABLE texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO "texts" VALUES('2bbe1dda473cddc4','Paths: `src/jobs/**`, `*.{proto,graphql}`
When: the call is idempotent.
Otherwise: [#net:fail-fast]

Retry three times at most, and log each try as [#log:structured] says.
For background, see [timeouts](#net:timeouts).

- [try] Add jitter, as [#net:jitter] says.');
INSERT INTO "texts" VALUES('a8ed2c1950e75990','Raise the last error.');
INSERT INTO "texts" VALUES('e582ec75ae21eac8','Report the first failure.');
INSERT INTO "texts" VALUES('80bb2d8c19c0c38d','Up to half of the wait.');
INSERT INTO "texts" VALUES('f0281b0e714d0afb','Log key and value pairs.');
INSERT INTO "texts" VALUES('8a737cc73237a56c','Commands: `git commit`

Write the subject in the imperative.');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX loads_session ON loads (session);
CREATE INDEX deliveries_agent ON deliveries (agent);
CREATE INDEX facts_subject ON facts (subject, kind);
CREATE INDEX slots_open ON slots (closed)
        ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('slots',1);
COMMIT;
PRAGMA user_version = 4;
