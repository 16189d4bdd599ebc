-- The catalogue, version 2. docs/catalogue.md explains each column.
-- A change here needs a new CATALOGUE_VERSION and a step in migration.py.

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    path_bytes BLOB NOT NULL UNIQUE,
    size INTEGER,
    modified_ns INTEGER,
    changed_ns INTEGER,
    inode TEXT,
    link_target TEXT,
    read_by TEXT
);

CREATE TABLE binaries (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    format TEXT NOT NULL,
    version TEXT,
    family TEXT NOT NULL,
    bits INTEGER,
    chip TEXT,
    target TEXT,
    driver TEXT,
    stamp TEXT,
    compile_options TEXT,
    link_options TEXT,
    source_bytes INTEGER NOT NULL,
    ir_bytes INTEGER NOT NULL,
    il_bytes INTEGER NOT NULL,
    code_bytes INTEGER NOT NULL,
    metadata_bytes INTEGER,
    constants_bytes INTEGER,
    comment_bytes INTEGER,
    debug_bytes INTEGER,
    other_bytes INTEGER,
    decoded_by TEXT
);

CREATE TABLE locations (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    binary_id INTEGER NOT NULL REFERENCES binaries,
    path TEXT NOT NULL,
    within TEXT,
    offset INTEGER NOT NULL,
    section TEXT
);
CREATE INDEX locations_by_file ON locations (file_id);
CREATE INDEX locations_by_binary ON locations (binary_id);

CREATE TABLE kernels (
    id INTEGER PRIMARY KEY,
    binary_id INTEGER NOT NULL REFERENCES binaries ON DELETE CASCADE,
    name TEXT NOT NULL,
    target TEXT,
    vgprs INTEGER,
    sgprs INTEGER,
    lds INTEGER,
    scratch INTEGER,
    required_group_size TEXT,
    argument_count INTEGER,
    code_size INTEGER,
    code_sha256 TEXT,
    signature TEXT
);
CREATE INDEX kernels_by_binary ON kernels (binary_id);

CREATE TABLE arguments (
    kernel_id INTEGER NOT NULL REFERENCES kernels ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT,
    type TEXT,
    kind TEXT NOT NULL,
    address_space TEXT,
    access TEXT,
    qualifiers TEXT NOT NULL,
    PRIMARY KEY (kernel_id, position)
) WITHOUT ROWID;

CREATE TABLE problems (
    file_id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    path TEXT NOT NULL,
    message TEXT NOT NULL
);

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
