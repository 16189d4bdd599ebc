-- Version 1 to version 2. migration.py runs these statements in one transaction.

ALTER TABLE files ADD COLUMN inode TEXT;
ALTER TABLE files ADD COLUMN link_target TEXT;
ALTER TABLE files ADD COLUMN read_by TEXT;
UPDATE files SET read_by = '0.1';

ALTER TABLE binaries ADD COLUMN metadata_bytes INTEGER;
ALTER TABLE binaries ADD COLUMN constants_bytes INTEGER;
ALTER TABLE binaries ADD COLUMN comment_bytes INTEGER;
ALTER TABLE binaries ADD COLUMN debug_bytes INTEGER;
ALTER TABLE binaries ADD COLUMN other_bytes INTEGER;
ALTER TABLE binaries ADD COLUMN decoded_by TEXT;
UPDATE binaries SET decoded_by = '0.1';

ALTER TABLE kernels ADD COLUMN signature TEXT;

-- An interrupted scan of version 1 could leave binaries that are in no file.
DELETE FROM binaries WHERE id NOT IN (SELECT binary_id FROM locations);

CREATE TABLE obstacles (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    path TEXT NOT NULL,
    within TEXT,
    offset INTEGER NOT NULL,
    kind TEXT NOT NULL,
    what TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX obstacles_by_file ON obstacles (file_id);

CREATE TABLE roots (
    path TEXT NOT NULL,
    path_bytes BLOB PRIMARY KEY,
    scanned_on TEXT
) WITHOUT ROWID;

CREATE TABLE folders (
    path_bytes BLOB PRIMARY KEY,
    inode TEXT,
    is_mount_point INTEGER NOT NULL
) WITHOUT ROWID;
