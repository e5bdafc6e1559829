-- +goose Up
-- Null in the rows of the first release, until a gateway has read their payloads.
ALTER TABLE records ADD COLUMN data BOOLEAN;
CREATE INDEX records_unmarked ON records (uid) WHERE parent <> '' AND data IS NULL;
CREATE INDEX records_of_members ON records (namespace, type, data) WHERE parent <> '';

-- Records that an operation is yet to make. A row counts only while its operation is running.
CREATE TABLE quota_reservations (
    namespace TEXT NOT NULL,
    operation TEXT NOT NULL,
    type      TEXT NOT NULL,
    n         INTEGER NOT NULL,
    PRIMARY KEY (namespace, operation, type)
);
