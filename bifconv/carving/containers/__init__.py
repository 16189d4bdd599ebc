"""Archives, compressed streams, installers and disk images: what may have binaries inside."""
