"""What is inside a BIF's symbols: a decoder and an encoder for each kind of payload."""
