# The instructions that Multi2Sim's Southern Islands emulator can run, by LLVM's names. `_e64` is
# the long encoding, which it implements apart from the short one. rules/consumers/multi2sim.py
# names the source files.
instructions: >
  s_add_u32 s_add_i32 s_sub_i32 s_min_u32 s_max_i32 s_max_u32 s_cselect_b32 s_and_b32 s_and_b64
  s_or_b32 s_or_b64 s_xor_b64 s_andn2_b64 s_nand_b64 s_lshl_b32 s_lshr_b32 s_ashr_i32 s_mul_i32
  s_bfe_i32 s_movk_i32 s_addk_i32 s_mulk_i32 s_mov_b32 s_mov_b64 s_not_b32 s_swappc_b64
  s_and_saveexec_b64

  s_cmp_eq_i32 s_cmp_gt_i32 s_cmp_ge_i32 s_cmp_lt_i32 s_cmp_le_i32 s_cmp_gt_u32 s_cmp_ge_u32
  s_cmp_le_u32

  s_endpgm s_branch s_cbranch_scc0 s_cbranch_scc1 s_cbranch_vccz s_cbranch_vccnz s_cbranch_execz
  s_cbranch_execnz s_barrier s_waitcnt

  s_load_dwordx2 s_load_dwordx4 s_load_dwordx8 s_load_dwordx16 s_buffer_load_dword
  s_buffer_load_dwordx2 s_buffer_load_dwordx4 s_buffer_load_dwordx8 s_buffer_load_dwordx16

  v_nop v_mov_b32 v_readfirstlane_b32 v_cvt_f64_i32 v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_u32_f32
  v_cvt_i32_f32 v_cvt_f32_f64 v_cvt_f64_f32 v_trunc_f32 v_rcp_f32 v_sqrt_f32 v_sin_f32 v_cos_f32
  v_not_b32 v_movreld_b32 v_movrels_b32

  v_cndmask_b32 v_add_f32 v_sub_f32 v_subrev_f32 v_mul_legacy_f32 v_mul_f32 v_mul_i32_i24 v_min_f32
  v_max_f32 v_min_i32 v_max_i32 v_min_u32 v_max_u32 v_lshrrev_b32 v_ashrrev_i32 v_lshl_b32
  v_lshlrev_b32 v_and_b32 v_or_b32 v_xor_b32 v_mac_f32 v_madmk_f32 v_add_i32 v_sub_i32 v_subrev_i32
  v_cvt_pkrtz_f16_f32

  v_cmp_lt_f32 v_cmp_gt_f32 v_cmp_ngt_f32 v_cmp_neq_f32 v_cmp_lt_i32 v_cmp_eq_i32 v_cmp_le_i32
  v_cmp_gt_i32 v_cmp_ne_i32 v_cmp_ge_i32 v_cmp_lt_u32 v_cmp_le_u32 v_cmp_gt_u32

  v_mad_f32 v_mad_u32_u24 v_bfe_u32 v_bfe_i32 v_bfi_b32 v_fma_f32 v_alignbit_b32 v_max3_i32
  v_med3_i32 v_lshl_b64 v_lshr_b64 v_ashr_i64 v_add_f64 v_mul_f64 v_mul_lo_u32 v_mul_hi_u32
  v_mul_lo_i32

  v_cndmask_b32_e64 v_add_f32_e64 v_subrev_f32_e64 v_mul_legacy_f32_e64 v_mul_f32_e64
  v_mul_i32_i24_e64 v_max_f32_e64 v_fract_f32_e64 v_addc_u32_e64 v_cmp_lt_f32_e64 v_cmp_eq_f32_e64
  v_cmp_gt_f32_e64 v_cmp_neq_f32_e64 v_cmp_nlt_f32_e64 v_cmp_lt_i32_e64 v_cmp_eq_i32_e64
  v_cmp_le_i32_e64 v_cmp_gt_i32_e64 v_cmp_ne_i32_e64 v_cmp_ge_i32_e64 v_cmpx_eq_i32_e64
  v_cmp_lt_u32_e64 v_cmp_le_u32_e64 v_cmp_gt_u32_e64 v_cmp_ne_u32_e64 v_cmp_ge_u32_e64

  v_interp_p1_f32 v_interp_p2_f32

  ds_write_b32 ds_write2_b32 ds_write_b8 ds_write_b16 ds_read_b32 ds_read2_b32 ds_read_i8
  ds_read_u8 ds_read_i16 ds_read_u16

  buffer_load_sbyte buffer_load_dword buffer_store_byte buffer_store_dword buffer_atomic_add
  tbuffer_load_format_x tbuffer_load_format_xy tbuffer_load_format_xyzw tbuffer_store_format_x
  tbuffer_store_format_xy tbuffer_store_format_xyzw
