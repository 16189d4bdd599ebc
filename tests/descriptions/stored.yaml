# Each description with the SHA-256 of what it builds. Release 0.1.1 gave those of version 1.
# Users have stored such descriptions, so no line here may ever change.
--- # amdil-gcn dfbf4e19551801af2e84a8daef81475ed2a08eab8c81b12b71f10f474e9d10d7
description_version: 1
version: 2.1
chip: Bonaire
bits: 64
source: text
constants: {2: 01 02}
functions: [f]
kernels:
- name: a
  args: [global const float4* x, local int* l, constant int* c, long3 v, read_only image2d_t i, sampler_t
      s]
  lds: 700
  scratch: 20
  required_group_size: [8, 8, 1]
  printf: [hi]
  il: auto
--- # dump-of-amdil-gcn dfbf4e19551801af2e84a8daef81475ed2a08eab8c81b12b71f10f474e9d10d7
description_version: 1
version: '2.1'
family: amdil
bits: 64
chip: Bonaire
kernels:
- name: a
  args:
  - global const float4* x
  - local int* l
  - constant int* c
  - long3 v
  - read_only image2d_t i
  - sampler_t s
  required_group_size: [8, 8, 1]
  printf:
  - {format: hi, sizes: [], id: 0}
  vgprs: 1
  sgprs: 16
  lds: 700
  scratch: 20
  code: 00 00 81 bf
  il: |
    il_cs_2_0
    call 1024
    endmain
    func 1024 ; __OpenCL_a_kernel
    ret
    endfunc
    ;ARGSTART:__OpenCL_a_kernel
    ;version:3:1:111
    ;device:bonaire
    ;uniqueid:1024
    ;memory:uavprivate:20
    ;memory:hwlocal:700
    ;memory:hwregion:0
    ;cws:8:8:1
    ;printf_fmt:0:0:2:hi;
    ;pointer:x:float:1:1:0:uav:12:16:RO:0:0
    ;constarg:0:x
    ;pointer:l:i32:1:1:16:hl:1:4:RW:0:0
    ;pointer:c:i32:1:1:32:c:13:4:RO:0:0
    ;value:v:i64:3:1:48
    ;image:i:2D:RO:0:1:64
    ;value:s:u32:1:1:96
    ;memory:64bitABI
    ;sampler:s:0:0:0
    ;function:1:1024
    ;uavid:11
    ;privateid:8
    ;reflection:0:float4*
    ;reflection:1:int*
    ;reflection:2:int*
    ;reflection:3:long3
    ;reflection:4:image2d_t
    ;reflection:5:sampler_t
    ;ARGEND:__OpenCL_a_kernel
    end
functions:
- name: f
  metadata:
  - uniqueid:1025
constants:
  2: 01 02
source: text
--- # amdil-terascale 793ad84006d478fd3fdf0cd3924d99b6f9a0d8f75d229cfce41bf9832a8c84ec
description_version: 1
version: 2.0
chip: Cayman
kernels:
- name: a
  args: [global int* p, constant int* c]
  vgprs: 9
  scratch: 32
  image:
    il_encoding: auto
    program_info: {stack: 2, 7: 1}
--- # amdil-lines c6330332031012f0bb202c8d2040820151f11dfd7f0cbeea7111ef2eae70eeb3
description_version: 1
version: 3.0
kernels:
- name: a
  metadata: ['device:{chip}', 'memory:hwlocal:512', 'pointer:p:i32:1:1:0:uav:10:4:RW:0:0']
- name: b
  metadata:
    record: {}
  lds: 4
  image:
    program_info: {rsrc2: 4}
--- # dump-of-amdil-lines c6330332031012f0bb202c8d2040820151f11dfd7f0cbeea7111ef2eae70eeb3
description_version: 1
version: '3.0'
family: amdil
bits: 32
chip: Tahiti
kernels:
- name: a
  vgprs: 1
  sgprs: 16
  code: 00 00 81 bf
  metadata:
  - device:{chip}
  - memory:hwlocal:512
  - pointer:p:i32:1:1:0:uav:10:4:RW:0:0
- name: b
  lds: 4
  metadata:
    record:
      bits: 32
      size: 136
      device: tahiti
  image:
    encodings:
    - notes:
      - {type: inputs}
      - {type: outputs}
      - {type: uavs, words: [11, 4, 0, 5]}
      - {type: condition_out, words: [0]}
      - {type: float_constants}
      - {type: int_constants}
      - {type: bool_constants}
      - {type: early_exit, words: [0]}
      - {type: global_buffers}
      - {type: constant_buffers, words: [0, 0, 1, 0]}
      - {type: samplers}
      - {type: scratch_buffers, words: [0]}
      - {type: persistent_buffers}
      - type: program_info
        pairs: {user_data_count: 3, user_data_0_class: 23, user_data_0_slot: 0, user_data_0_first_register: 2,
          user_data_0_registers: 2, user_data_1_class: 2, user_data_1_slot: 0, user_data_1_first_register: 4,
          user_data_1_registers: 4, user_data_2_class: 2, user_data_2_slot: 1, user_data_2_first_register: 8,
          user_data_2_registers: 4, vgprs: 1, sgprs: 16, sgprs_available: 102, vgprs_available: 256, float_mode: 192,
          ieee_mode: 0, scratch_words: 0, rsrc2: 4, group_size_x: 256, group_size_y: 0, group_size_z: 0,
          uavs_written: 0, waves_per_simd: 1, wavefront_size: 64, lds_available: 32768, lds: 4}
      - {type: sub_constant_buffers}
      - {type: uav_mailbox_size, words: [0]}
      - {type: uav_mask, words: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
          0, 0, 0, 0, 0, 0, 0, 0, 0]}
      code: 00 00 81 bf
--- # cpu 2c9e4f96e10804ab17ac7c81777da0ec65cb8b9f27c210e6dc091a29ea711f82
description_version: 1
version: 3.1
family: cpu
bits: 64
kernels:
- name: a
  args: [global int* p, float4 v]
  lds: 16
--- # hsail-3.0 2f2b8ee46e0786a3aa8a8175c0bbb375de3c1e786386af4d961c796d23a6246e
description_version: 1
version: 3.0
family: hsail
chip: Tonga
kernels:
- name: a
  args: [int n]
  vgprs: 9
  lds: 600
  scratch: 4
  required_group_size: [64, 1, 1]
  kernel_code: {rsrc2: 12}
--- # dump-of-hsail-3.0 2f2b8ee46e0786a3aa8a8175c0bbb375de3c1e786386af4d961c796d23a6246e
description_version: 1
version: '3.0'
family: hsail
bits: 64
chip: Tonga
kernels:
- name: a
  args:
  - int n
  required_group_size: [64, 1, 1]
  vgprs: 9
  sgprs: 16
  lds: 600
  scratch: 4
  code: 00 00 81 bf
  kernel_code: {rsrc2: 12}
--- # hsail-3.1 8d0cff0f446749857671cadb6c36bd1e7c88ec9644febf8f16f72e43400143ff
description_version: 1
version: 3.1
family: hsail
kernels:
- name: a
  args: [int n]
  sgprs: 30
  il: auto
- b
code_object:
  samplers:
  - {name: s}
--- # dump-of-hsail-3.1 8d0cff0f446749857671cadb6c36bd1e7c88ec9644febf8f16f72e43400143ff
description_version: 1
version: '3.1'
family: hsail
bits: 64
chip: Bonaire
kernels:
- name: a
  args:
  - int n
  il: "prog kernel &__OpenCL_a_kernel()\n{\n\tret;\n};\n"
- name: b
parts:
  code_object: |
    7f454c460201014000000000000000000100e000010000000000000000000000
    4000000000000000600600000000000000000000400038000200400009000800
    0200006006000000b00000000000000000000000000000000000000000000000
    0800000000000000080000000000000008000000000000000300006006000000
    0001000000000000000000000000000000000000000000000403000000000000
    0403000000000000000100000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0100000001000000010000000000000000010000000000000000000000000000
    00000000000000000000000000000000c000ac008c00000009000a0000000000
    00000000000000003400000000000000000000001e0001000000000000000000
    0000000004040406000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    000081bf00000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0100000001000000010000000000000000010000000000000000000000000000
    000000000000000000000000000000004000ac008c00000009000a0000000000
    0000000000000000300000000000000000000000100001000000000000000000
    0000000004040406000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    000081bf00000000080001000000000000000000000000000400000006000000
    0000000000000000040000000800000001000000414d44000100000000000000
    040000000c00000002000000414d440001000000000000000101010004000000
    1a00000005000000414d440016002d6873615f63616c6c5f636f6e76656e7469
    6f6e3d3000000000040000001b00000003000000414d44000400070007000000
    0000000000000000414d4400414d444750550000040000001700000004000000
    414d4400070000000100000000000000626966636f6e76000000000000730026
    5f5f4f70656e434c5f615f6b65726e656c00265f5f4f70656e434c5f625f6b65
    726e656c005f5f6873615f73656374696f6e2e687361646174615f726561646f
    6e6c795f6167656e74005f5f6873615f73656374696f6e2e6873617465787400
    0000000000000000000000000000000000000000000000000100000001000100
    00000000000000000800000000000000030000001a0002000000000000000000
    0401000000000000160000001a00020000020000000000000401000000000000
    2900000003000100000000000000000000000000000000004e00000003000200
    00000000000000000000000000000000000000000c0003000000000000000000
    0800000000000000002e687361646174615f726561646f6e6c795f6167656e74
    002e68736174657874002e687361696d6167655f73616d706c6572696e697400
    2e72656c612e687361646174615f726561646f6e6c795f6167656e74002e6e6f
    7465002e737472746162002e73796d746162002e736873747274616200000000
    0000000000000000000000000000000000000000000000000000000000000000
    0000000000000000000000000000000000000000000000000000000000000000
    01000000010000000300a000000000000000000000000000b000000000000000
    0800000000000000000000000000000008000000000000000000000000000000
    19000000010000000700c0000000000000000000000000000001000000000000
    0403000000000000000000000000000000010000000000000000000000000000
    2200000001000000100000000000000000000000000000000804000000000000
    0800000000000000000000000000000008000000000000000800000000000000
    3800000004000000000000000000000000000000000000001004000000000000
    1800000000000000070000000100000008000000000000001800000000000000
    5500000007000000000000000000000000000000000000002804000000000000
    b400000000000000000000000000000008000000000000000000000000000000
    5b0000000300000020000000000000000000000000000000dc04000000000000
    6400000000000000000000000000000001000000000000000000000000000000
    6300000002000000000000000000000000000000000000004005000000000000
    a800000000000000060000000000000008000000000000001800000000000000
    6b0000000300000020000000000000000000000000000000e805000000000000
    7500000000000000000000000000000001000000000000000000000000000000
--- # hsail-late-id ebe19584bdd6cebbfd59d4db0f44e58b9b74807c8ca2fde811dedf162b7cc333
description_version: 1
version: 3.1
family: hsail
bits: 32
chip: Hawaii
chip_id: 17
kernels: [a]
--- # code-object-1 ad3b4432cd2f2697b7ec06510caef284c10b4bc85e754236417446a6b1dd7133
description_version: 1
format: code-object
version: 1
target: gfx700
kernels:
- name: a
  args: [int n]
--- # bundle 710edf5c670c19269e96735b2bf26df58f8d9fc2923433f69b46c337660d877f
description_version: 1
format: bundle
entries:
- code_object:
    target: gfx803
    kernels:
    - name: a
      args: [global int* p]
      printf: ['a:b']
--- # unsound 97122220856d065dc542b0187bba88846df3743e8605630758650977ccef0d6e
description_version: 1
version: 3.1
family: hsail
chip: null
kernels:
- {name: void a(), vgprs: 260, code: '01'}
--- # amdil-gcn dfbf4e19551801af2e84a8daef81475ed2a08eab8c81b12b71f10f474e9d10d7
description_version: 2
version: 2.1
chip: Bonaire
bits: 64
source: text
constants: {2: 01 02}
functions: [f]
kernels:
- name: a
  args: [global const float4* x, local int* l, constant int* c, long3 v, read_only image2d_t i, sampler_t
      s]
  lds: 700
  scratch: 20
  required_group_size: [8, 8, 1]
  printf: [hi]
  il: auto
--- # amdil-terascale 793ad84006d478fd3fdf0cd3924d99b6f9a0d8f75d229cfce41bf9832a8c84ec
description_version: 2
version: 2.0
chip: Cayman
kernels:
- name: a
  args: [global int* p, constant int* c]
  vgprs: 9
  scratch: 32
  image:
    il_encoding: auto
    program_info: {stack: 2, 7: 1}
--- # amdil-lines 8dd8873e80317d427d73fc3f517ce636341786b7d719d3fb6fd3ce69876bfc85
description_version: 2
version: 3.0
kernels:
- name: a
  metadata: ['device:{chip}', 'memory:hwlocal:512', 'pointer:p:i32:1:1:0:uav:10:4:RW:0:0']
- name: b
  metadata:
    record: {}
  lds: 4
  image:
    program_info: {rsrc2: 4}
--- # cpu 2c9e4f96e10804ab17ac7c81777da0ec65cb8b9f27c210e6dc091a29ea711f82
description_version: 2
version: 3.1
family: cpu
bits: 64
kernels:
- name: a
  args: [global int* p, float4 v]
  lds: 16
--- # hsail-3.0 1e8ee5b57c09ff9d73871bba5a9b8994eefa917e25827f56d5d4cb8d070ed44c
description_version: 2
version: 3.0
family: hsail
chip: Tonga
kernels:
- name: a
  args: [int n]
  vgprs: 9
  lds: 600
  scratch: 4
  required_group_size: [64, 1, 1]
  kernel_code: {rsrc2: 12}
--- # hsail-3.1 30cf3256bec7321fb4ce5a977ad66016c7619c56f98a8a5939763732a93a7627
description_version: 2
version: 3.1
family: hsail
kernels:
- name: a
  args: [int n]
  sgprs: 30
  il: auto
- b
code_object:
  samplers:
  - {name: s}
--- # hsail-late-id d5611b0d456a12d2a5a10acbf3b76a135e391d3f5e2152b53bbe61b80b3feef7
description_version: 2
version: 3.1
family: hsail
bits: 32
chip_id: 17
kernels: [a]
--- # code-object-1 ad3b4432cd2f2697b7ec06510caef284c10b4bc85e754236417446a6b1dd7133
description_version: 2
format: code-object
version: 1
target: gfx700
kernels:
- name: a
  args: [int n]
--- # bundle 710edf5c670c19269e96735b2bf26df58f8d9fc2923433f69b46c337660d877f
description_version: 2
format: bundle
entries:
- code_object:
    target: gfx803
    kernels:
    - name: a
      args: [global int* p]
      printf: ['a:b']
--- # driver-image bafacea58b8c3541311d460f6a894a1038164568de895b35953c3a4946d23fa3
description_version: 2
version: 2.1
kernels:
- name: a
  dimensions: 3
  user_data: {'s[4:7]': uav 10}
  image:
    style: padded
    uav_mask: 1024
    notes:
      inputs: [0]
    program_info: {lds: 32768}
--- # bare-image 15af89b1c12c0000b3302aab0516a8ace794de165a85a73dfd70264c8a150223
description_version: 2
format: cal
chip: Oland
kernel:
  args: [global int* p]
  uav_ids: {p: 10}
  image: {style: driver}
--- # hsail-copies 094246551bca96cd4d46cf7b543114d84af0c56053fa587659dd2cc7130648a9
description_version: 2
version: 3.1
family: hsail
kernels:
- name: a
  lds: 64
  kernel_code: {properties: 655401}
  metadata:
    record:
      device: '{architecture}'
      copies: [lds]
code_object:
  notes:
  - {type: version, size: 8}
  - {type: isa, size: 26}
