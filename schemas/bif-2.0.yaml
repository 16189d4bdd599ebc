# BIF 2.0: which symbol and section holds each part. A new symbol is a new row.
#
#   part      the name that bifconv uses in every version
#   symbol    its name in the file; without one, the part is the whole section
#   section   where a driver puts it
#   families  the families that have it, if not all
#   holds     what `info` counts it as (the first), and `strip` removes it as (any)
#   file      the extension that `extract` gives it, if there is a usual one
#   runtime   AMD's GPU runtime looks for this name in a 3.x file too
#
# The placeholder in a symbol says who owns it: a {kernel}, a {function}, a constant buffer's
# {number}, or a {unit} of text that need not be a kernel.
version: "2.0"
parts:
  - {part: image, symbol: "__OpenCL_{kernel}_kernel", section: .text, families: [amdil], runtime: true, holds: [code], file: .cal}
  - {part: metadata, symbol: "__OpenCL_{kernel}_metadata", section: .rodata, families: [amdil], holds: [metadata], file: .metadata}
  - {part: header, symbol: "__OpenCL_{kernel}_header", section: .rodata, families: [amdil], runtime: true, holds: [metadata], file: .header}
  - {part: il, symbol: "__OpenCL_{kernel}_amdil", section: .amdil, families: [amdil], runtime: true, holds: [il], file: .il}
  - {part: function_metadata, symbol: "__OpenCL_{function}_fmetadata", section: .rodata, families: [amdil], runtime: true, holds: [metadata], file: .fmetadata}
  - {part: debug_il, section: .debugil, families: [amdil], runtime: true, holds: [il, debug], file: .il}

  - {part: entry, symbol: "__OpenCL_{kernel}_kernel", section: .text, families: [cpu]}
  - {part: metadata, symbol: "__OpenCL_{kernel}_metadata", section: .text, families: [cpu]}
  - {part: stub, symbol: "__OpenCL_{kernel}_stub", section: .text, families: [cpu]}
  - {part: cpu_image, section: .text, families: [cpu], holds: [code]}
  - {part: assembly, section: .astext, families: [cpu], holds: [debug], file: .s}

  - {part: constants, symbol: "__OpenCL_{number}_global", section: .rodata, holds: [constants]}
  - {part: compile_options, symbol: __OpenCL_compile_options, section: .comment, runtime: true, holds: [comment], file: .txt}
  - {part: link_options, symbol: __OpenCL_linker_options, section: .comment, holds: [comment], file: .txt}
  - {part: source, section: .source, holds: [source], file: .cl}
  - {part: llvmir, section: .llvmir, holds: [ir], file: .bc}
  - {part: spir, section: .spir, holds: [ir], file: .bc}
  - {part: spirv, section: .spirv, holds: [ir], file: .spv}
