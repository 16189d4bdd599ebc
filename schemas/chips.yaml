# Every device that a file can name. A new chip is a new row.

# GPUs of the BIF era.
#   target     e_machine - 1001 in BIF 2.x
#   inner      the machine number in a CAL image, where a real file has shown it
#   ids        e_flags under e_machine 0x4154; the first is the one to write
#   ids_64     e_flags under e_machine 0x4155
#   hsail_ids  e_flags in the HSAIL family; the first is the one to write
#   isa        the ISA note of its HSAIL code
#   processor  LLVM's name for a GCN chip
#   sgprs      the count of SGPRs that drivers always declare for it, if there is one
#   device     what ";device:" says in metadata, if not the name in lower case
gpus:
  - {name: R600, architecture: TeraScale 1, target: 0}
  - {name: RV610, architecture: TeraScale 1, target: 1}
  - {name: RV630, architecture: TeraScale 1, target: 2}
  - {name: RV670, architecture: TeraScale 1, target: 3}
  # R7XX has no id of its own. Of two rows with one id, the later is the one read.
  - {name: R7XX, architecture: TeraScale 1, target: 4, ids: 2}
  - {name: RV770, architecture: TeraScale 1, target: 5, ids: 2 1 3 10 11}
  - {name: RV710, architecture: TeraScale 1, target: 6, ids: 8 7 9}
  - {name: RV730, architecture: TeraScale 1, target: 7, ids: 6 4 5}
  - {name: Cypress, architecture: TeraScale 2, target: 8, inner: 9, ids: 13 12}
  - {name: Juniper, architecture: TeraScale 2, target: 9, inner: 13, ids: 15 14}
  - {name: Redwood, architecture: TeraScale 2, target: 10, inner: 14, ids: 17 16}
  - {name: Cedar, architecture: TeraScale 2, target: 11, inner: 15, ids: 19 18}
  - {name: WinterPark, architecture: TeraScale 2, target: 12, inner: 22, ids: 29 28}
  - {name: BeaverCreek, architecture: TeraScale 2, target: 13, inner: 23, ids: 27 26}
  - {name: Loveland, architecture: TeraScale 2, target: 14, inner: 24, ids: 33 30-32 34, device: cedar}
  - {name: Cayman, architecture: TeraScale 3, target: 15, inner: 17, ids: 20}
  - {name: Kauai, architecture: TeraScale 2, target: 16, ids: 25}
  - {name: Barts, architecture: TeraScale 2, target: 17, inner: 19, ids: 21}
  - {name: Turks, architecture: TeraScale 2, target: 18, inner: 20, ids: 22 23}
  - {name: Caicos, architecture: TeraScale 2, target: 19, inner: 21, ids: 24}
  - {name: Tahiti, architecture: gfx6, target: 20, inner: 26, ids: 40 35-39, ids_64: 1-6, processor: gfx600}
  - {name: Pitcairn, architecture: gfx6, target: 21, inner: 27, ids: 44 41-43, ids_64: 7-10, processor: gfx601}
  - {name: Capeverde, architecture: gfx6, target: 22, inner: 28, ids: 48 45-47, ids_64: 11-14, processor: gfx601}
  - {name: Devastator, architecture: TeraScale 3, target: 23, inner: 29, ids: 50 49 51-54 69 70}
  - {name: Scrapper, architecture: TeraScale 3, target: 24, inner: 30, ids: 56 55 57 71 72}
  - {name: Oland, architecture: gfx6, target: 25, inner: 32, ids: 63, ids_64: 20, processor: gfx602}
  - {name: Bonaire, architecture: gfx7, target: 26, inner: 33, ids: 75 64, ids_64: 21, hsail_ids: 6 5, isa: 7 0 0, processor: gfx704}
  - {name: Spectre, architecture: gfx7, target: 27, inner: 34, ids: 58, ids_64: 15, hsail_ids: 1, isa: 7 0 0, processor: gfx700}
  - {name: Spooky, architecture: gfx7, target: 28, inner: 35, ids: 59, ids_64: 16, hsail_ids: 2, isa: 7 0 0, processor: gfx700}
  - {name: Kalindi, architecture: gfx7, target: 29, inner: 36, ids: 60, ids_64: 17, hsail_ids: 3, isa: 7 0 0, processor: gfx703}
  - {name: Hainan, architecture: gfx6, target: 30, inner: 37, ids: 65, ids_64: 22, processor: gfx602}
  - {name: Hawaii, architecture: gfx7, target: 31, inner: 39, ids: 61, ids_64: 18, hsail_ids: 7, isa: 7 0 1, processor: gfx701}
  - {name: Iceland, architecture: gfx8, target: 32, inner: 41, ids: 73, hsail_ids: 8, isa: 8 0 0, processor: gfx802, sgprs: 94}
  - {name: Tonga, architecture: gfx8, target: 33, inner: 42, ids: 74, hsail_ids: 9, isa: 8 0 0, processor: gfx802, sgprs: 94}
  - {name: Mullins, architecture: gfx7, target: 34, inner: 43, ids: 62, ids_64: 19, hsail_ids: 4, isa: 7 0 0, processor: gfx703}
  - {name: Fiji, architecture: gfx8, target: 35, inner: 45, ids: 76, isa: 8 0 4, processor: gfx803}
  - {name: Carrizo, architecture: gfx8, target: 36, inner: 46, ids: 68, isa: 8 0 1, processor: gfx801, sgprs: 94}
  - {name: Ellesmere, architecture: gfx8, target: 37, inner: 47, ids: 81 80, isa: 8 0 4, processor: gfx803}
  - {name: Baffin, architecture: gfx8, target: 38, inner: 44, ids: 79 78, isa: 8 0 4, processor: gfx803}
  - {name: gfx900, architecture: gfx9, target: 39, isa: 9 0 0, processor: gfx900}
  - {name: Stoney, architecture: gfx8, target: 40, inner: 49, ids: 77, isa: 8 1 0, processor: gfx810}
  - {name: gfx804, architecture: gfx8, target: 41, ids: 82, isa: 8 0 4, processor: gfx803}

# Other names, as LLVM and Mesa have them: of the chips that each means, or of a later processor.
other_names:
  r630: [RV630]
  rs880: [RV610]
  hemlock: [Cypress]
  palm: [Loveland]
  sumo: [BeaverCreek, WinterPark]
  aruba: [Devastator, Scrapper]
  verde: [Capeverde]
  kaveri: [Spectre, Spooky]
  kabini: [Kalindi]
  gfx702: [Hawaii]
  topaz: [Iceland]
  gfx805: [Tonga]
  polaris10: [Ellesmere]
  polaris11: [Baffin]
  polaris12: [gfx804]
  vega10: [gfx900]
other_processor_names:
  {tongapro: gfx805, raven: gfx902, vega12: gfx904, vega20: gfx906, navi10: gfx1010, navi12: gfx1011, navi14: gfx1012}

# The ISA notes that AMD's OpenCL runtime takes in HSAIL 3.1 code, by the device's processor.
notes_taken:
  gfx700: [7.0.0, 7.0.1]
  gfx701: [7.0.0, 7.0.1]
  gfx703: [7.0.0, 7.0.1]
  gfx704: [7.0.0, 7.0.1]
  gfx801: [8.0.1]
  gfx802: [8.0.0]
  gfx803: [8.0.0, 8.0.1, 8.0.4]
  gfx810: [8.1.0]
  gfx900: [9.0.0, 9.0.1]

# From this id up, drivers disagree on which chip is meant; the inner machine number decides.
first_unstable_id: 66

# x86 feature masks (e_machine - 2001 in BIF 2.x) and their e_flags in 3.x, the one to write first.
# AMD's table has masks 9 and 13 for the last two, but every FMA4 processor has AVX.
cpu_features: {sse2: 1, avx: 2, fma3: 4, fma4: 8}
cpus:
  - {mask: 0, ids_32: 1-11 27-34 46-49}
  - {mask: 1, ids_32: 13 12-22 35-45 50 53, ids_64: 1-8 13-24 27}
  - {mask: 3, ids_32: 24 23 25, ids_64: 10 9 11}
  - {mask: 7, ids_32: 26, ids_64: 12}
  - {mask: 11, ids_32: 51, ids_64: 25}
  - {mask: 15, ids_32: 52, ids_64: 26}

# HSA processors: the low byte of a code object's e_flags, then the features that can be switched.
processors:
  gfx600: [0x20]
  gfx601: [0x21]
  gfx602: [0x3a]
  gfx700: [0x22]
  gfx701: [0x23]
  gfx702: [0x24]
  gfx703: [0x25]
  gfx704: [0x26]
  gfx705: [0x3b]
  gfx801: [0x28, xnack]
  gfx802: [0x29]
  gfx803: [0x2a]
  gfx805: [0x3c]
  gfx810: [0x2b, xnack]
  gfx900: [0x2c, xnack]
  gfx902: [0x2d, xnack]
  gfx904: [0x2e, xnack]
  gfx906: [0x2f, xnack, sramecc]
  gfx908: [0x30, xnack, sramecc]
  gfx909: [0x31, xnack]
  gfx90a: [0x3f, xnack, sramecc]
  gfx90c: [0x32, xnack]
  gfx940: [0x40, xnack, sramecc]
  gfx941: [0x4b, xnack, sramecc]
  gfx942: [0x4c, xnack, sramecc]
  gfx950: [0x4f, xnack, sramecc]
  gfx1010: [0x33, xnack]
  gfx1011: [0x34, xnack]
  gfx1012: [0x35, xnack]
  gfx1013: [0x42, xnack]
  gfx1030: [0x36]
  gfx1031: [0x37]
  gfx1032: [0x38]
  gfx1033: [0x39]
  gfx1034: [0x3e]
  gfx1035: [0x3d]
  gfx1036: [0x45]
  gfx1100: [0x41]
  gfx1101: [0x46]
  gfx1102: [0x47]
  gfx1103: [0x44]
  gfx1150: [0x43]
  gfx1151: [0x4a]
  gfx1152: [0x55]
  gfx1153: [0x58]
  gfx1200: [0x48]
  gfx1201: [0x4e]
  gfx1250: [0x49, xnack, sramecc]
  gfx1251: [0x5a, xnack, sramecc]
  gfx9-generic: [0x51, xnack]
  gfx9-4-generic: [0x5f, xnack, sramecc]
  gfx10-1-generic: [0x52, xnack]
  gfx10-3-generic: [0x53]
  gfx11-generic: [0x54]
  gfx12-generic: [0x59]

# The processors that run each generic processor's code, as LLVM's AMDGPU guide lists them.
generics:
  gfx9-generic: [gfx900, gfx902, gfx904, gfx906, gfx909, gfx90c]
  gfx9-4-generic: [gfx940, gfx941, gfx942, gfx950]
  gfx10-1-generic: [gfx1010, gfx1011, gfx1012, gfx1013]
  gfx10-3-generic: [gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
  gfx11-generic: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153]
  gfx12-generic: [gfx1200, gfx1201]

# ISA notes (code objects 1 and 2) that mean more, or other, than gfx<major><minor><stepping>.
isa_notes:
  8.0.0: gfx802
  8.0.1: "gfx801:xnack+"
  8.0.4: gfx803
  8.1.0: "gfx810:xnack+"
  9.0.1: "gfx900:xnack+"
  9.0.3: "gfx902:xnack+"
  9.0.5: "gfx904:xnack+"
  9.0.7: "gfx906:xnack+"
