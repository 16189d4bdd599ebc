# What one kernel can have on each generation of GPU.
#
#   vgprs       vector registers for each work-item; on TeraScale, GPRs
#   sgprs       the scalar registers that code can name by number
#   lds         bytes of local memory for each work-group
#   lds_block   bytes in each of the blocks that COMPUTE_PGM_RSRC2 counts
#   word        the length of any code is a multiple of this many bytes
#   decoder     what its code is disassembled as, where nothing names a processor
#   simd_sgprs  the scalar registers that the waves on one SIMD share
#   sgpr_block  a wave gets a multiple of this many
#   processors  the LLVM processors that belong to it, by the start of their names
architectures:
  TeraScale 1: {vgprs: 128, lds: 16384, word: 8, decoder: r700}
  TeraScale 2: {vgprs: 128, lds: 32768, word: 8, decoder: evergreen}
  TeraScale 3: {vgprs: 128, lds: 32768, word: 8, decoder: cayman}
  gfx6:
    {vgprs: 256, sgprs: 104, lds: 32768, lds_block: 256, word: 4, decoder: gfx600,
     simd_sgprs: 512, sgpr_block: 8, processors: [gfx60]}
  gfx7:
    {vgprs: 256, sgprs: 104, lds: 65536, lds_block: 512, word: 4, decoder: gfx700,
     simd_sgprs: 512, sgpr_block: 8, processors: [gfx70]}
  gfx8:
    {vgprs: 256, sgprs: 102, lds: 65536, lds_block: 512, word: 4, decoder: gfx803,
     simd_sgprs: 800, sgpr_block: 16, processors: [gfx80, gfx81]}
  gfx9:
    {vgprs: 256, sgprs: 102, lds: 65536, lds_block: 512, word: 4, decoder: gfx900,
     simd_sgprs: 800, sgpr_block: 16,
     processors: [gfx900, gfx902, gfx904, gfx906, gfx909, gfx90c, gfx9-generic]}

# What the waves on one compute unit share, on each of the GCN generations above.
compute_unit:
  simds: 4
  wave_size: 64    # work-items
  simd_waves: 10   # the most waves on one SIMD
  simd_vgprs: 256  # for each work-item of a wave
  vgpr_block: 4    # a wave gets a multiple of this many
  lds: 65536       # on gfx6 too, where one work-group can have only half of it
  barriers: 16     # each work-group of more than one wave takes one
