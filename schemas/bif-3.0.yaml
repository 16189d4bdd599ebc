# BIF 3.0. The columns are those of bif-2.0.yaml.
# In the HSAIL family an owner is stored as &__OpenCL_<name>_kernel.
version: "3.0"
parts:
  - {part: image, symbol: "__ISA_{kernel}_binary", section: .text, families: [amdil, hsail], holds: [code], file: .cal}
  - {part: metadata, symbol: "__OpenCL_{kernel}_metadata", section: .rodata, families: [amdil, hsail], holds: [metadata], file: .metadata}
  - {part: isa_metadata, symbol: "__ISA_{kernel}_metadata", section: .rodata, families: [amdil, hsail], holds: [code]}
  - {part: isa_text, symbol: "__ISA_{kernel}_text", section: .internal, families: [amdil, hsail], holds: [debug], file: .isa}

  - {part: header, symbol: "__AMDIL_{kernel}_header", section: .internal, families: [amdil], holds: [metadata], file: .header}
  - {part: il, symbol: "__AMDIL_{kernel}_text", section: .internal, families: [amdil], holds: [il], file: .il}
  - {part: binary_il, symbol: "__AMDIL_{kernel}_binary", section: .internal, families: [amdil], holds: [il]}
  - {part: kernel_options, symbol: "__AMDIL_{kernel}_compiler_options", section: .comment, families: [amdil], holds: [comment], file: .options}
  - {part: function_metadata, symbol: "__AMDIL_{function}_fmetadata", section: .internal, families: [amdil], holds: [metadata], file: .fmetadata}
  - {part: debug_il, symbol: __debugil_text, section: .internal, families: [amdil], holds: [il, debug], file: .il}
  - {part: debug_binary_il, symbol: __debugil_binary, section: .internal, families: [amdil], holds: [il, debug]}

  - {part: hsail_text, symbol: "__HSAIL_{unit}_text", section: .cg, families: [hsail], holds: [il], file: .hsail}
  - {part: kernel_options, symbol: "__HSAIL_{unit}_compiler_options", section: .comment, families: [hsail], holds: [comment], file: .options}
  - {part: statistics, symbol: "__HSAIL_{unit}_kernel_statistics", section: .kstats, families: [hsail], holds: [debug]}
  - {part: loader_map, symbol: __Loader_Map, section: .cg, families: [hsail]}
  - {part: brig, symbol: __BRIG__, section: .brig, families: [hsail], holds: [il], file: .brig}
  # HSAIL debug files can embed the source and the BRIG.
  - {part: debug_brig, symbol: __debug_brig__, section: .hsadebug, families: [hsail], holds: [debug, il, source], file: .elf}
  - {part: debug_isa, symbol: __debug_isa__, section: .hsadebug, families: [hsail], holds: [debug, il, source], file: .elf}
  # 2012 kept BRIG in four sections.
  - {part: brig_operands, symbol: __BRIG__operands, section: .brig_operands, families: [hsail], holds: [il]}
  - {part: brig_directives, symbol: __BRIG__directives, section: .brig_directives, families: [hsail], holds: [il]}
  - {part: brig_strings, symbol: __BRIG__strtab, section: .brig_strtab, families: [hsail], holds: [il]}
  - {part: brig_code, symbol: __HSAIL_, section: .brig_code, families: [hsail], holds: [il]}

  - {part: entry, symbol: "__OpenCL_{kernel}_kernel", section: .cg, families: [cpu]}
  - {part: metadata, symbol: "__OpenCL_{kernel}_metadata", section: .cg, families: [cpu]}
  - {part: stub, symbol: "__OpenCL_{kernel}_stub", section: .cg, families: [cpu]}
  - {part: barrier, symbol: "__X86_{kernel}_barrier", section: .cg, families: [cpu]}
  - {part: cpu_image, section: .text, families: [cpu], holds: [code]}
  - {part: assembly, section: .cg, families: [cpu], holds: [debug], file: .s}

  - {part: constants, symbol: "__OpenCL_{number}_global", section: .rodata, holds: [constants]}
  - {part: compile_options, symbol: __OpenCL_compiler_options, section: .comment, holds: [comment], file: .txt}
  - {part: link_options, symbol: __OpenCL_linker_options, section: .comment, holds: [comment], file: .txt}
  - {part: stamp, symbol: acl_version_string, section: .comment, holds: [comment], file: .txt}
  - {part: source, section: .source, holds: [source], file: .cl}
  - {part: llvmir, section: .llvmir, holds: [ir], file: .bc}
  - {part: spir, section: .spir, holds: [ir], file: .bc}
  - {part: spirv, section: .spirv, holds: [ir], file: .spv}
