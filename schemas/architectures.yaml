# What one kernel can have on each generation of GPU.
#
#   vgprs       vector registers for each work-item; on TeraScale, GPRs
#   sgprs       the scalar registers that code can name by number
#   lds         bytes of local memory for each work-group
#   lds_block   bytes in each of the blocks that COMPUTE_PGM_RSRC2 counts
#   word        the length of any code is a multiple of this many bytes
#   decoder     what its code is disassembled as, where nothing names a processor
#   processors  the LLVM processors that belong to it, by the start of their names
TeraScale 1: {vgprs: 128, lds: 16384, word: 8, decoder: r700}
TeraScale 2: {vgprs: 128, lds: 32768, word: 8, decoder: evergreen}
TeraScale 3: {vgprs: 128, lds: 32768, word: 8, decoder: cayman}
gfx6: {vgprs: 256, sgprs: 104, lds: 32768, lds_block: 256, word: 4, decoder: gfx600, processors: [gfx60]}
gfx7: {vgprs: 256, sgprs: 104, lds: 65536, lds_block: 512, word: 4, decoder: gfx700, processors: [gfx70]}
gfx8: {vgprs: 256, sgprs: 102, lds: 65536, lds_block: 512, word: 4, decoder: gfx803, processors: [gfx80, gfx81]}
gfx9:
  {vgprs: 256, sgprs: 102, lds: 65536, lds_block: 512, word: 4, decoder: gfx900,
   processors: [gfx900, gfx902, gfx904, gfx906, gfx909, gfx90c, gfx9-generic]}
