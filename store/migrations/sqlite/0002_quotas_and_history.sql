-- +goose Up
-- Null in the rows of the first release, until a gateway has read their payloads.
ALTER TABLE records ADD COLUMN data BOOLEAN;
CREATE INDEX records_unmarked ON records (uid) WHERE parent <> '' AND data IS NULL;
CREATE INDEX records_of_members ON records (namespace, type, data) WHERE parent <> '';

-- In the order of a page of members.
CREATE INDEX records_in_parent ON records (parent, address, deposed, uid) WHERE parent <> '';
DROP INDEX records_by_parent;

-- Records that an operation is yet to make. A row counts only while its operation is running.
CREATE TABLE quota_reservations (
    namespace TEXT NOT NULL,
    operation TEXT NOT NULL,
    type      TEXT NOT NULL,
    n         INTEGER NOT NULL,
    PRIMARY KEY (namespace, operation, type)
);

-- Copies of two sealed details, to find records by. Zero is never.
ALTER TABLE records ADD COLUMN expires_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN drifted_at INTEGER NOT NULL DEFAULT 0;
CREATE INDEX records_expiring ON records (expires_at) WHERE expires_at <> 0;
CREATE INDEX records_drifted ON records (namespace, type, name) WHERE drifted_at <> 0;

CREATE INDEX operations_closing ON operations (namespace) WHERE type = '$namespace' AND status = 'running';

CREATE TABLE record_revisions (
    uid       TEXT NOT NULL,
    number    INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    type      TEXT NOT NULL,
    name      TEXT NOT NULL,
    caller    TEXT NOT NULL,
    sealed    BLOB NOT NULL,
    PRIMARY KEY (uid, number)
);

-- There is one writer, so rows are numbered as they are committed.
CREATE TABLE record_events (
    number    INTEGER PRIMARY KEY,
    kind      TEXT NOT NULL,
    namespace TEXT NOT NULL,
    type      TEXT NOT NULL,
    name      TEXT NOT NULL,
    types     TEXT NOT NULL,
    revision  INTEGER NOT NULL,
    operation TEXT NOT NULL,
    caller    TEXT NOT NULL,
    at        INTEGER NOT NULL
);
CREATE INDEX record_events_by_namespace ON record_events (namespace, number);
