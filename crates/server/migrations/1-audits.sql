CREATE TABLE audits (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    project     TEXT NOT NULL,
    path        TEXT,
    state       TEXT NOT NULL CHECK (state IN ('queued', 'running', 'cancelling', 'done', 'cancelled', 'failed')),
    attempts    INTEGER NOT NULL DEFAULT 0,
    created_at  TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    started_at  TEXT,
    finished_at TEXT,
    analyzers   TEXT NOT NULL,
    result      TEXT,
    error       TEXT
) STRICT;
CREATE INDEX audits_by_state ON audits (state);
CREATE INDEX audits_by_project ON audits (project);

-- A request holds the uploaded sources, so it is kept only until its audit ends.
CREATE TABLE requests (
    audit TEXT PRIMARY KEY REFERENCES audits (id) ON DELETE CASCADE,
    body  TEXT NOT NULL
) STRICT;
CREATE TRIGGER audit_ends AFTER UPDATE OF state ON audits WHEN NEW.state IN ('done', 'cancelled', 'failed')
BEGIN
    UPDATE audits SET finished_at = strftime('%Y-%m-%dT%H:%M:%SZ') WHERE id = NEW.id;
    DELETE FROM requests WHERE audit = NEW.id;
END;

-- `report` is a JSON report, and `triage` the audited tree's own triage file.
CREATE TABLE reports (
    audit  TEXT PRIMARY KEY REFERENCES audits (id) ON DELETE CASCADE,
    report TEXT NOT NULL,
    triage TEXT NOT NULL
) STRICT;

-- The decisions made through the server, as a triage file. They outlast the project's audits.
CREATE TABLE decisions (
    project TEXT PRIMARY KEY,
    triage  TEXT NOT NULL
) STRICT;
