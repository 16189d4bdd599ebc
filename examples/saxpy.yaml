# A kernel with real instructions. `llvm-mc -triple=amdgcn -mcpu=tahiti` assembled the comments.
description_version: 2
version: 2.1
chip: Tahiti
source: |
  kernel void saxpy(float a, global const float* x, global float* y) {
      size_t i = get_global_id(0);
      y[i] += a * x[i];
  }
kernels:
  - name: saxpy
    args: [float a, global const float* x, global float* y]
    uav_ids: {x: 12, y: 13}
    dimensions: 1
    user_data:
      s[2:3]: uav_table
      s[4:7]: constant_buffer 0   # the sizes of the launch
      s[8:11]: constant_buffer 1  # the arguments
    vgprs: 3
    sgprs: 24
    # Format 116 is one 32-bit float.
    code: |
      040500c2          # s_buffer_load_dword s0, s[4:7], 0x4  ; work-group size
      188500c2          # s_buffer_load_dword s1, s[4:7], 0x18  ; global offset
      000902c2          # s_buffer_load_dword s4, s[8:11], 0x0  ; a
      048902c2          # s_buffer_load_dword s5, s[8:11], 0x4  ; where x starts in its UAV
      080903c2          # s_buffer_load_dword s6, s[8:11], 0x8  ; where y starts
      600388c0          # s_load_dwordx4 s[16:19], s[2:3], 0x60  ; UAV 12, of 8 words each
      68038ac0          # s_load_dwordx4 s[20:23], s[2:3], 0x68  ; UAV 13
      7f008cbf          # s_waitcnt lgkmcnt(0)
      0c000093          # s_mul_i32 s0, s12, s0  ; s12 is the group id
      00010081          # s_add_i32 s0, s0, s1
      0000004a          # v_add_i32 v0, vcc, s0, v0  ; i; v0 was the local id
      82000034          # v_lshlrev_b32 v0, 2, v0  ; i, in bytes
      0500024a          # v_add_i32 v1, vcc, s5, v0
      0600004a          # v_add_i32 v0, vcc, s6, v0
      0010a0eb01010480  # tbuffer_load_format_x v1, v1, s[16:19], 0 format:116 offen  ; x[i]
      0010a0eb00020580  # tbuffer_load_format_x v2, v0, s[20:23], 0 format:116 offen  ; y[i]
      700f8cbf          # s_waitcnt vmcnt(0)
      0402043e          # v_mac_f32 v2, s4, v1
      0010a4eb00020580  # tbuffer_store_format_x v2, v0, s[20:23], 0 format:116 offen
      000081bf          # s_endpgm
