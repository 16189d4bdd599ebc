# The ready fixture set. Each entry is a description with a `purpose`.
# A BIF that does not say otherwise is version 2.1, for Tahiti, and has these kernels.
kernels:
  - name: add
    args: [global const float* a, global const float* b, global float* sum, uint n]
  - name: blur
    args: [read_only image2d_t picture, sampler_t how, local int4* tile, global uchar4* out]
    lds: 256

# One chip of each generation.
generations: [RV770, Cypress, Cayman, Pitcairn, Hawaii, Fiji, gfx900]

oddities:
  tricky-names:
    purpose: kernels named like parts, and a function that shares a kernel's name
    kernels: [{name: extract_kernel}, {name: a_metadata}, {name: a}, {name: "no"}]
    functions: [extract_kernel, __OpenCL_search_stub]
  two-encodings:
    purpose: binary IL before the code, as drivers of 2012 wrote
    kernels: [{name: add, args: [global int* out], vgprs: 3, image: {il_encoding: auto}}]
  two-encodings-terascale:
    purpose: the same for TeraScale
    chip: Cypress
    kernels: [{name: add, args: [global int* out], vgprs: 3, image: {il_encoding: auto}}]
  everything:
    purpose: source, IL, constant data, functions, options and debug IL together
    source: "kernel void add(global int* out) { out[0] = 1; }\n"
    compile_options: -O2 -fbin-source -fbin-amdil
    link_options: -create-library
    constants: {0: 01 00 00 00, 2: 00 00 80 3f}
    debug_il: "il_cs_2_0\nend\n"
    kernels: [{name: add, args: [global int* out], il: auto, printf: [{format: "%d: a;b\n", sizes: [4]}]}]
    functions: [helper]
  il-only:
    purpose: a kernel with IL and no image, which the runtime recompiles
    kernels: [{name: add, args: [global int* out], il: auto, parts: {image: null, header: null}}]
  header-version-0:
    purpose: the header of the first drivers
    kernels: [{name: add, header: {version: 0}}]
  short-and-long-headers:
    purpose: headers of 20 and 40 bytes
    kernels: [{name: short, header: {version: 0, length: 20}}, {name: long, header: {length: 40}}]
  old-pointer-forms:
    purpose: pointer lines of 8 and 9 fields
    kernels:
      - {name: eight, args: [global int* p], metadata: {pointer_form: 8}}
      - {name: nine, args: [global int* p], metadata: {pointer_form: 9}}
  unknown-key:
    purpose: a metadata line that no published source has
    kernels: [{name: add, metadata: {extra_lines: ["limitwave:4"]}}]
  padded-section-table:
    purpose: four more zero bytes before the section table, as some drivers leave
    layout: {section_table: {gap: 00 00 00 00}}
  other-assembler:
    purpose: no .comment, no alignment, and .symtab before .strtab
    stamp: null
    compile_options: null
    sections:
      - {name: .shstrtab, flags: 0, align: 0}
      - {name: .strtab, flags: 0, align: 0}
      - {name: .symtab, align: 0}
    layout: {sections: [.shstrtab, .symtab, .strtab]}
  program-headers:
    purpose: a program header, a SECTION symbol, and a body after the section table
    symbols: [{name: "", section: .text, type: section}]
    sections: [{name: .text, place: {rank: 1}}]
    layout: {segments: [{fields: {p_type: 1, p_flags: 5}, first: .text, last: .text}]}
  unknown-parts:
    purpose: a section, a symbol and bytes that bifconv has no name for
    sections: [{name: .vendor, data: de ad be ef}]
    symbols:
      - {name: vendor_table, section: .rodata, data: 01 02 03 04}
      - {name: null, section: .rodata, data: ff ff}
  object:
    purpose: a compiled object, with IR and no kernel
    llvmir: 42 43 c0 de
    kernels: []
  no-aliases:
    purpose: 3.x names alone, which AMD's runtime does not look for
    version: "3.0"
    runtime_aliases: false
  binary-metadata:
    purpose: an AMDIL file with the binary record that AMD's compiler library writes
    version: "3.0"
    kernels: [{name: add, args: [global const float* in, uint n], metadata: {record: {}}}]
  metadata-sizes:
    purpose: binary metadata in each of its five sizes
    version: "3.1"
    family: hsail
    chip: Bonaire
    kernels:
      - {name: size_192, args: [int n], metadata: {record: {size: 192}}}
      - {name: size_216, args: [int n], metadata: {record: {size: 216}}}
      - {name: size_224, args: [int n], metadata: {record: {size: 224}}}
      - {name: size_272, args: [int n], metadata: {record: {size: 272, vector_hint: float4}}}
      - {name: size_164, args: [int n], metadata: {record: {size: 164, bits: 32}}}
  metadata-224:
    purpose: the 224-byte metadata of Catalyst 15.11, which later drivers cannot read
    version: "3.1"
    family: hsail
    chip: Bonaire
    kernels: [{name: add, args: [global int* out], metadata: {record: {size: 224}}}]
  late-chip-id:
    purpose: an HSAIL chip id that names different chips in different drivers
    version: "3.1"
    family: hsail
    chip_id: 17
  hsail-data:
    purpose: a code object with a variable and a sampler, which has no form in 3.0
    version: "3.1"
    family: hsail
    chip: Bonaire
    code_object:
      variables: [{name: "&table", segment: readonly_agent, data: 01 02 03 04}]
      samplers: [{name: "&linear", filter: linear}]

successors:
  code-object-1:
    purpose: a code object as the finalizer made them
    format: code-object
    version: 1
    target: gfx700
    kernels: [{name: add, vgprs: 4}]
    variables: [{name: "&counter", data: 00 00 00 00}]
    samplers: [{name: "&nearest", normalised: true, addressing: edge}]
    images: [{name: "&picture", width: 16, height: 8}]
  code-object-2:
    purpose: a linked code object with YAML metadata
    format: code-object
    version: 2
    target: gfx803
    kernels: &hsa-kernels [{name: add, args: [global float* sum, uint n], vgprs: 4}]
    variables: [{name: weights, segment: readonly_agent, data: 03 05 07 0b}]
  plain:
    purpose: a bundle for two processors
    format: bundle
    entries: &entries
      - code_object: {target: gfx803, kernels: *hsa-kernels}
      - code_object: {target: "gfx906:xnack-", kernels: *hsa-kernels}
  ccob1-zlib: {purpose: compressed, format: bundle, entries: *entries, compression: {method: zlib, version: 1}}
  ccob1-zstd: {purpose: compressed, format: bundle, entries: *entries, compression: {method: zstd, version: 1}}
  ccob2-zlib: {purpose: compressed, format: bundle, entries: *entries, compression: {method: zlib, version: 2}}
  ccob2-zstd: {purpose: compressed, format: bundle, entries: *entries, compression: {method: zstd, version: 2}}
  ccob3-zlib: {purpose: compressed, format: bundle, entries: *entries, compression: {method: zlib, version: 3}}
  ccob3-zstd: {purpose: compressed, format: bundle, entries: *entries, compression: {method: zstd, version: 3}}

# Each is named after the finding of `check` that it raises, unless it lists its `findings`.
broken:
  unreadable:
    purpose: cut short inside its section table
    overrides: {cut: -40}
  section-overlap:
    purpose: a section that lies inside another
    sections: [{name: .vendor, data: 01 02 03 04}]
    overrides: {sections: {.vendor: {sh_offset: 56}}}
  symbol-bounds:
    purpose: an image whose symbol reaches past the end of .text
    overrides: {symbols: {blur.image: {st_size: 0x100000}}}
  symbol-overlap:
    purpose: constant data that runs into the next constant data
    constants: {2: 01 02 03 04, 3: 05 06 07 08}
    overrides: {symbols: {2.constants: {st_size: 6}}}
  duplicate-part:
    purpose: two headers for one kernel
    overrides: {doubled: [add.header]}
  missing-part:
    purpose: an image without its header
    overrides: {missing: [add.header]}
  damaged-payload:
    purpose: metadata that stops before its last line
    overrides: {symbols: {add.metadata: {st_size: 60}}}
  damaged-image:
    purpose: a CAL image that is cut short
    findings: [damaged-payload]
    overrides: {symbols: {add.image: {st_size: 500}}}
  header-version:
    purpose: a header of a version that does not exist
    kernels: [{name: add, header: {version: 2}}]
  header-mismatch:
    purpose: a header that has less local memory than the metadata needs
    kernels: [{name: add, lds: 256, header: {hw_local_size: 0}}]
  chip-mismatch:
    purpose: Tahiti's code under Pitcairn's e_machine
    findings: [chip-mismatch, stale-copy]
    overrides: {header: {e_machine: 1022}}
  symbol-section:
    purpose: a symbol whose section index is out of range
    overrides: {symbols: {compile_options: {st_shndx: 99}}}
  unknown-device:
    purpose: a CAL target beyond the last chip
    overrides: {header: {e_machine: 1090}}
  metadata-name:
    purpose: a kernel with another kernel's metadata
    kernels: [{name: add, metadata: ";ARGSTART:__OpenCL_sub_kernel\n;ARGEND:__OpenCL_sub_kernel\n"}]
  hidden-count:
    purpose: a count of hidden arguments that their names contradict
    version: "3.1"
    family: hsail
    chip: Bonaire
    kernels: [{name: add, metadata: {record: {fields: {hidden_count: 3}}}}]
  hidden-limit:
    purpose: more hidden arguments than the runtime has room for
    version: "3.1"
    family: hsail
    chip: Bonaire
    kernels: [{name: add, metadata: {record: {fields: {hidden_count: 7}}}}]
  missing-constants:
    purpose: metadata that asks for constant data, in a file that has none
    kernels: [{name: add, metadata: {extra_lines: ["memory:datareqd"]}}]
  metadata-line:
    purpose: an argument's line with its key misspelt
    kernels: [{name: add, metadata: {extra_lines: ["vaule:n:u32:1:1:0"]}}]
  argument-overlap:
    purpose: two arguments at one offset
    kernels: [{name: add, args: [int a, {declare: int b, offset: 0}]}]
  duplicate-id:
    purpose: two kernels with one uniqueid
    kernels: [{name: add}, {name: sub, metadata: ["uniqueid:1024"]}]
  register-limit:
    purpose: more vector registers than the chip has
    kernels: [{name: add, vgprs: 260}]
  lds-limit:
    purpose: more local memory than the chip has
    kernels: [{name: add, lds: 100000}]
  copies-disagree:
    purpose: 16 vector registers, of which COMPUTE_PGM_RSRC1 sets up 8
    version: "3.1"
    family: hsail
    chip: Bonaire
    kernels: [{name: add, vgprs: 16, kernel_code: {rsrc1: 0xac0041}}]
  stale-copy:
    purpose: metadata that names another chip
    kernels: [{name: add, metadata: ["device:pitcairn"]}]
  bad-code:
    purpose: a word that is no instruction, before the end
    kernels: [{name: add, code: ff ff ff ff 00 00 81 bf}]
  no-end:
    purpose: s_nop, and no s_endpgm after it
    kernels: [{name: add, code: 00 00 80 bf}]
  register-overrun:
    purpose: v_mov_b32 v7, 0 in a kernel that declares one vector register
    kernels: [{name: add, vgprs: 1, code: 80 02 0e 7e 00 00 81 bf}]
  bundle-hash:
    purpose: a compressed bundle whose hash is wrong, which clang's bundler would accept
    findings: [unreadable]
    format: bundle
    entries: *entries
    compression: {method: zlib, version: 2}
    overrides: {patch: {16: 00 00 00 00 00 00 00 00}}
