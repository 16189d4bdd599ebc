# BIF 2.1 adds a file type (executable, object or library) to 2.0, and no symbol.
version: "2.1"
extends: "2.0"
parts: []
