-- A dump of the catalogue that bifconv 0.1.1 made of its own fixtures. Only the folder above
-- /archive has been taken out of the paths.
PRAGMA application_id = 1112098371;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "arguments" VALUES(1,0,'in','float*','pointer','global','read_only','const');
INSERT INTO "arguments" VALUES(1,1,'out','float*','pointer','global','read_write','');
INSERT INTO "arguments" VALUES(1,2,'n','uint','value','private',NULL,'');
INSERT INTO "arguments" VALUES(2,0,'in','int*','pointer','global',NULL,'const');
INSERT INTO "arguments" VALUES(2,1,'partial','int*','pointer','local',NULL,'');
INSERT INTO "arguments" VALUES(2,2,'total','int*','pointer','global',NULL,'');
INSERT INTO "arguments" VALUES(3,0,'data','float4*','pointer','global','read_write','');
INSERT INTO "arguments" VALUES(3,1,'factor','float','value','private',NULL,'');
INSERT INTO "arguments" VALUES(4,0,'picture','image2d_t','image','global','read_only','');
INSERT INTO "arguments" VALUES(4,1,'how','sampler_t','sampler','private',NULL,'');
INSERT INTO "arguments" VALUES(4,2,'out','uchar4*','pointer','global','read_write','');
INSERT INTO "arguments" VALUES(5,0,'sum','float*','pointer','global',NULL,'');
INSERT INTO "arguments" VALUES(5,1,'n','uint','value','private',NULL,'');
INSERT INTO "arguments" VALUES(6,0,'sum','float*','pointer','global',NULL,'');
INSERT INTO "arguments" VALUES(6,1,'n','uint','value','private',NULL,'');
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
    code_bytes INTEGER NOT NULL
);
INSERT INTO "binaries" VALUES(1,'0855f014228a3761490e3a54d2cde96097651c06e2c79eb187efb0cd0ceb1ca0',7124,'bif','2.1','amdil',32,'Tahiti','gfx6',NULL,'@(#) Synthetic file built by bifconv; no driver made it.','',NULL,69,0,0,5986);
INSERT INTO "binaries" VALUES(2,'2417fc3d9e402e5007d75f99e8b4f018d1dae334323c7ae2f8310f55bc3a4e66',2024,'bif','2.1','cpu',64,NULL,'x86+sse2+avx',NULL,'@(#) Synthetic file built by bifconv; no driver made it.','',NULL,0,0,0,1256);
INSERT INTO "binaries" VALUES(3,'af4e66ee095d05cfcf29d4b613b0ab7f5c9d1d1cd28199b787c66f4e2318dbbb',12816,'bif','2.0','amdil',32,'Cypress','TeraScale 2',NULL,'@(#) Synthetic file built by bifconv; no driver made it.','',NULL,0,0,397,11372);
INSERT INTO "binaries" VALUES(4,'b4366b09ba256b07d80c352ea7880cfb107a365793b262e0542118add6988539',5224,'bif','3.0','hsail',64,'Bonaire','gfx7',NULL,'@(#) Synthetic file built by bifconv; no driver made it.','',NULL,0,0,0,2936);
INSERT INTO "binaries" VALUES(5,'0c8c914c6e6e3665e651ab5157b63be7c1127aff83326e2ee1dd993a173d798a',5591,'bundle',NULL,'hsa',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,8);
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    path_bytes BLOB NOT NULL UNIQUE,
    size INTEGER,
    modified_ns INTEGER,
    changed_ns INTEGER
);
INSERT INTO "files" VALUES(1,'/archive/add.bin',X'2F617263686976652F6164642E62696E',7124,1798907643037649534,1798907643037649534);
INSERT INTO "files" VALUES(2,'/archive/cpu.bin',X'2F617263686976652F6370752E62696E',2024,1798907643037748760,1798907643037748760);
INSERT INTO "files" VALUES(3,'/archive/cut.bin',X'2F617263686976652F6375742E62696E',900,1798907643042605666,1798907643042605666);
INSERT INTO "files" VALUES(4,'/archive/cypress.bin',X'2F617263686976652F637970726573732E62696E',12816,1798907643037857143,1798907643037857143);
INSERT INTO "files" VALUES(5,'/archive/hsail.bin',X'2F617263686976652F687361696C2E62696E',5224,1798907643037980003,1798907643037980003);
INSERT INTO "files" VALUES(6,'/archive/notes.txt',X'2F617263686976652F6E6F7465732E747874',13,1798907643039596464,1798907643039596464);
INSERT INTO "files" VALUES(7,'/archive/copies/add.bin',X'2F617263686976652F636F706965732F6164642E62696E',7124,1798907643039596464,1798907643039596464);
INSERT INTO "files" VALUES(8,'/archive/copies/link.bin',X'2F617263686976652F636F706965732F6C696E6B2E62696E',7124,1798907643037649534,1798907643037649534);
INSERT INTO "files" VALUES(9,'/archive/sdk/plain.bundle',X'2F617263686976652F73646B2F706C61696E2E62756E646C65',5591,1798907978527392537,1798907978527392537);
INSERT INTO "files" VALUES(10,'/archive/sdk/sdk.tgz',X'2F617263686976652F73646B2F73646B2E74677A',1403,1798907643042605666,1798907643042605666);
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
    code_sha256 TEXT
);
INSERT INTO "kernels" VALUES(1,1,'add',NULL,3,16,0,0,NULL,3,4,'5d23efb9ff5b4e69cf3f83191a5a7383a9ab20b542cb275e09757cc2ec136c3a');
INSERT INTO "kernels" VALUES(2,2,'reduce',NULL,NULL,NULL,0,NULL,NULL,3,1,'ae3f4619b0413d70d3004b9131c3752153074e45725be13b9a148978895e359e');
INSERT INTO "kernels" VALUES(3,3,'scale',NULL,1,NULL,0,0,NULL,2,8,'38fc0600c935545551b62a8abe9cab0441023df397b0cfc3512794aa844c6824');
INSERT INTO "kernels" VALUES(4,4,'blur',NULL,12,16,1024,0,'8,8,1',3,4,'5d23efb9ff5b4e69cf3f83191a5a7383a9ab20b542cb275e09757cc2ec136c3a');
INSERT INTO "kernels" VALUES(5,5,'add','gfx803',4,16,0,0,NULL,2,4,'5d23efb9ff5b4e69cf3f83191a5a7383a9ab20b542cb275e09757cc2ec136c3a');
INSERT INTO "kernels" VALUES(6,5,'add','gfx906:sramecc-:xnack-',4,16,0,0,NULL,2,4,'5d23efb9ff5b4e69cf3f83191a5a7383a9ab20b542cb275e09757cc2ec136c3a');
CREATE TABLE locations (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    binary_id INTEGER NOT NULL REFERENCES binaries,
    path TEXT NOT NULL,
    within TEXT,
    offset INTEGER NOT NULL,
    section TEXT
);
INSERT INTO "locations" VALUES(1,1,1,'/archive/add.bin',NULL,0,NULL);
INSERT INTO "locations" VALUES(2,2,2,'/archive/cpu.bin',NULL,0,NULL);
INSERT INTO "locations" VALUES(3,4,3,'/archive/cypress.bin',NULL,0,NULL);
INSERT INTO "locations" VALUES(4,5,4,'/archive/hsail.bin',NULL,0,NULL);
INSERT INTO "locations" VALUES(5,7,1,'/archive/copies/add.bin',NULL,0,NULL);
INSERT INTO "locations" VALUES(6,8,1,'/archive/copies/link.bin',NULL,0,NULL);
INSERT INTO "locations" VALUES(7,9,5,'/archive/sdk/plain.bundle',NULL,0,NULL);
INSERT INTO "locations" VALUES(8,10,1,'/archive/sdk/sdk.tgz','gzip / add.bin',0,NULL);
INSERT INTO "locations" VALUES(9,10,2,'/archive/sdk/sdk.tgz','gzip / cpu.bin',0,NULL);
CREATE TABLE problems (
    file_id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    path TEXT NOT NULL,
    message TEXT NOT NULL
);
INSERT INTO "problems" VALUES(3,'/archive/cut.bin','truncated: the section table ends at byte 7,124, but there are only 900');
CREATE INDEX locations_by_file ON locations (file_id);
CREATE INDEX locations_by_binary ON locations (binary_id);
CREATE INDEX kernels_by_binary ON kernels (binary_id);
COMMIT;
