"""An exact model of an ELF file, with its reader and writer: `write(read(x)) == x`."""
