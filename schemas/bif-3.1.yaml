# BIF 3.1 has the symbols of 3.0, but HSAIL code is one code object in place of an image per kernel.
version: "3.1"
extends: "3.0"
parts:
  - {part: code_object, section: .text, families: [hsail], holds: [code], file: .hsaco}
