"""A frozen picture of an ELF file, with its reader and writer: `write(read(x)) == x`."""
