-- +goose Up
CREATE TABLE notes (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant         TEXT NOT NULL DEFAULT 'acme',
    key            TEXT,
    key_expires_at INTEGER,
    body           TEXT
);
CREATE UNIQUE INDEX notes_by_key ON notes (tenant, key) WHERE key IS NOT NULL;
CREATE INDEX notes_by_tenant ON notes (tenant);
CREATE TABLE tenants (name TEXT PRIMARY KEY, prune_at INTEGER);
