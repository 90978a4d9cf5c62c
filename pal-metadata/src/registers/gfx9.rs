//! The register table: dword offsets and bit ranges, in order of offset.

registers! {
    SPI_SHADER_PGM_RSRC3_PS = 0x2c07 {
        cu_en: 0..=15, wave_limit: 16..=21, lock_low_threshold: 22..=25, simd_disable: 26..=29,
    }
    SPI_SHADER_PGM_RSRC1_PS = 0x2c0a {
        vgprs: 0..=5, sgprs: 6..=9, priority: 10..=11, float_mode: 12..=19, privileged: 20, dx10_clamp: 21,
        debug_mode: 22, ieee_mode: 23, cu_group_disable: 24, cdbg_user: 28, fp16_ovfl: 29,
    }
    SPI_SHADER_PGM_RSRC2_PS = 0x2c0b {
        scratch_en: 0, user_sgpr: 1..=5, trap_present: 6, wave_cnt_en: 7, extra_lds_size: 8..=15, excp_en: 16..=24,
        load_collision_waveid: 25, load_intrawave_collision: 26, skip_usgpr0: 27, user_sgpr_msb: 28,
    }
    SPI_SHADER_USER_DATA_PS[32] = 0x2c0c {}
    SPI_SHADER_PGM_RSRC3_VS = 0x2c46 {
        cu_en: 0..=15, wave_limit: 16..=21, lock_low_threshold: 22..=25, simd_disable: 26..=29,
    }
    SPI_SHADER_LATE_ALLOC_VS = 0x2c47 { limit: 0..=5 }
    SPI_SHADER_PGM_RSRC1_VS = 0x2c4a {
        vgprs: 0..=5, sgprs: 6..=9, priority: 10..=11, float_mode: 12..=19, privileged: 20, dx10_clamp: 21,
        debug_mode: 22, ieee_mode: 23, vgpr_comp_cnt: 24..=25, cu_group_enable: 26, cdbg_user: 30, fp16_ovfl: 31,
    }
    SPI_SHADER_PGM_RSRC2_VS = 0x2c4b {
        scratch_en: 0, user_sgpr: 1..=5, trap_present: 6, oc_lds_en: 7, so_base0_en: 8, so_base1_en: 9, so_base2_en: 10,
        so_base3_en: 11, so_en: 12, excp_en: 13..=21, pc_base_en: 22, dispatch_draw_en: 24, skip_usgpr0: 27,
        user_sgpr_msb: 28,
    }
    SPI_SHADER_USER_DATA_VS[32] = 0x2c4c {}
    SPI_SHADER_PGM_RSRC4_GS = 0x2c81 { group_fifo_depth: 0..=6, spi_shader_late_alloc_gs: 7..=13 }
    SPI_SHADER_PGM_RSRC3_GS = 0x2c87 {
        cu_en: 0..=15, wave_limit: 16..=21, lock_low_threshold: 22..=25, simd_disable: 26..=29,
    }
    SPI_SHADER_PGM_RSRC1_GS = 0x2c8a {
        vgprs: 0..=5, sgprs: 6..=9, priority: 10..=11, float_mode: 12..=19, privileged: 20, dx10_clamp: 21,
        debug_mode: 22, ieee_mode: 23, cu_group_enable: 24, cdbg_user: 28, gs_vgpr_comp_cnt: 29..=30, fp16_ovfl: 31,
    }
    SPI_SHADER_PGM_RSRC2_GS = 0x2c8b {
        scratch_en: 0, user_sgpr: 1..=5, trap_present: 6, excp_en: 7..=15, es_vgpr_comp_cnt: 16..=17, oc_lds_en: 18,
        lds_size: 19..=26, skip_usgpr0: 27, user_sgpr_msb: 28,
    }
    SPI_SHADER_USER_DATA_ES[32] = 0x2ccc {}
    SPI_SHADER_PGM_RSRC4_HS = 0x2d01 { group_fifo_depth: 0..=6 }
    SPI_SHADER_PGM_RSRC3_HS = 0x2d07 {
        wave_limit: 0..=5, lock_low_threshold: 6..=9, simd_disable: 10..=13, cu_en: 16..=31,
    }
    SPI_SHADER_PGM_RSRC1_HS = 0x2d0a {
        vgprs: 0..=5, sgprs: 6..=9, priority: 10..=11, float_mode: 12..=19, privileged: 20, dx10_clamp: 21,
        debug_mode: 22, ieee_mode: 23, cdbg_user: 27, ls_vgpr_comp_cnt: 28..=29, fp16_ovfl: 30,
    }
    SPI_SHADER_PGM_RSRC2_HS = 0x2d0b {
        scratch_en: 0, user_sgpr: 1..=5, trap_present: 6, excp_en: 7..=15, lds_size: 16..=24, skip_usgpr0: 27,
        user_sgpr_msb: 28,
    }
    SPI_SHADER_USER_DATA_LS[32] = 0x2d0c {}
    COMPUTE_NUM_THREAD_X = 0x2e07 { num_thread_full: 0..=15, num_thread_partial: 16..=31 }
    COMPUTE_NUM_THREAD_Y = 0x2e08 { num_thread_full: 0..=15, num_thread_partial: 16..=31 }
    COMPUTE_NUM_THREAD_Z = 0x2e09 { num_thread_full: 0..=15, num_thread_partial: 16..=31 }
    COMPUTE_PGM_RSRC1 = 0x2e12 {
        vgprs: 0..=5, sgprs: 6..=9, priority: 10..=11, float_mode: 12..=19, privileged: 20, dx10_clamp: 21,
        debug_mode: 22, ieee_mode: 23, bulky: 24, cdbg_user: 25, fp16_ovfl: 26,
    }
    COMPUTE_PGM_RSRC2 = 0x2e13 {
        scratch_en: 0, user_sgpr: 1..=5, trap_present: 6, tgid_x_en: 7, tgid_y_en: 8, tgid_z_en: 9, tg_size_en: 10,
        tidig_comp_cnt: 11..=12, excp_en_msb: 13..=14, lds_size: 15..=23, excp_en: 24..=30, skip_usgpr0: 31,
    }
    COMPUTE_RESOURCE_LIMITS = 0x2e15 {
        waves_per_sh: 0..=9, tg_per_cu: 12..=15, lock_threshold: 16..=21, simd_dest_cntl: 22, force_simd_dist: 23,
        cu_group_count: 24..=26, simd_disable: 27..=30,
    }
    COMPUTE_TMPRING_SIZE = 0x2e18 { waves: 0..=11, wavesize: 12..=24 }
    COMPUTE_USER_DATA[16] = 0x2e40 {}
    CB_SHADER_MASK = 0xa08f {
        output0_enable: 0..=3, output1_enable: 4..=7, output2_enable: 8..=11, output3_enable: 12..=15,
        output4_enable: 16..=19, output5_enable: 20..=23, output6_enable: 24..=27, output7_enable: 28..=31,
    }
    SPI_PS_INPUT_CNTL[32] = 0xa191 {
        offset: 0..=5, default_val: 8..=9, flat_shade: 10, cyl_wrap: 13..=16, pt_sprite_tex: 17, dup: 18,
        fp16_interp_mode: 19, use_default_attr1: 20, default_val_attr1: 21..=22, pt_sprite_tex_attr1: 23,
        attr0_valid: 24, attr1_valid: 25,
    }
    SPI_VS_OUT_CONFIG = 0xa1b1 { vs_export_count: 1..=5, vs_half_pack: 6 }
    SPI_PS_INPUT_ENA = 0xa1b3 {
        persp_sample_ena: 0, persp_center_ena: 1, persp_centroid_ena: 2, persp_pull_model_ena: 3, linear_sample_ena: 4,
        linear_center_ena: 5, linear_centroid_ena: 6, line_stipple_tex_ena: 7, pos_x_float_ena: 8, pos_y_float_ena: 9,
        pos_z_float_ena: 10, pos_w_float_ena: 11, front_face_ena: 12, ancillary_ena: 13, sample_coverage_ena: 14,
        pos_fixed_pt_ena: 15,
    }
    SPI_PS_INPUT_ADDR = 0xa1b4 {
        persp_sample_ena: 0, persp_center_ena: 1, persp_centroid_ena: 2, persp_pull_model_ena: 3, linear_sample_ena: 4,
        linear_center_ena: 5, linear_centroid_ena: 6, line_stipple_tex_ena: 7, pos_x_float_ena: 8, pos_y_float_ena: 9,
        pos_z_float_ena: 10, pos_w_float_ena: 11, front_face_ena: 12, ancillary_ena: 13, sample_coverage_ena: 14,
        pos_fixed_pt_ena: 15,
    }
    SPI_INTERP_CONTROL_0 = 0xa1b5 {
        flat_shade_ena: 0, pnt_sprite_ena: 1, pnt_sprite_ovrd_x: 2..=4, pnt_sprite_ovrd_y: 5..=7,
        pnt_sprite_ovrd_z: 8..=10, pnt_sprite_ovrd_w: 11..=13, pnt_sprite_top_1: 14,
    }
    SPI_PS_IN_CONTROL = 0xa1b6 {
        num_interp: 0..=5, param_gen: 6, offchip_param_en: 7, late_pc_dealloc: 8, bc_optimize_disable: 14,
    }
    SPI_BARYC_CNTL = 0xa1b8 {
        persp_center_cntl: 0, persp_centroid_cntl: 4, linear_center_cntl: 8, linear_centroid_cntl: 12,
        pos_float_location: 16..=17, pos_float_ulc: 20, front_face_all_bits: 24,
    }
    SPI_TMPRING_SIZE = 0xa1ba { waves: 0..=11, wavesize: 12..=24 }
    SPI_SHADER_POS_FORMAT = 0xa1c3 {
        pos0_export_format: 0..=3, pos1_export_format: 4..=7, pos2_export_format: 8..=11, pos3_export_format: 12..=15,
    }
    SPI_SHADER_Z_FORMAT = 0xa1c4 { z_export_format: 0..=3 }
    SPI_SHADER_COL_FORMAT = 0xa1c5 {
        col0_export_format: 0..=3, col1_export_format: 4..=7, col2_export_format: 8..=11, col3_export_format: 12..=15,
        col4_export_format: 16..=19, col5_export_format: 20..=23, col6_export_format: 24..=27,
        col7_export_format: 28..=31,
    }
    DB_SHADER_CONTROL = 0xa203 {
        z_export_enable: 0, stencil_test_val_export_enable: 1, stencil_op_val_export_enable: 2, z_order: 4..=5,
        kill_enable: 6, coverage_to_mask_enable: 7, mask_export_enable: 8, exec_on_hier_fail: 9, exec_on_noop: 10,
        alpha_to_mask_disable: 11, depth_before_shader: 12, conservative_z_export: 13..=14, dual_quad_disable: 15,
        primitive_ordered_pixel_shader: 16, exec_if_overlapped: 17, pops_overlap_num_samples: 20..=22,
    }
    PA_CL_CLIP_CNTL = 0xa204 {
        ucp_ena_0: 0, ucp_ena_1: 1, ucp_ena_2: 2, ucp_ena_3: 3, ucp_ena_4: 4, ucp_ena_5: 5, ps_ucp_y_scale_neg: 13,
        ps_ucp_mode: 14..=15, clip_disable: 16, ucp_cull_only_ena: 17, boundary_edge_flag_ena: 18,
        dx_clip_space_def: 19, dis_clip_err_detect: 20, vtx_kill_or: 21, dx_rasterization_kill: 22,
        dx_linear_attr_clip_ena: 24, vte_vport_provoke_disable: 25, zclip_near_disable: 26, zclip_far_disable: 27,
    }
    PA_CL_VTE_CNTL = 0xa206 {
        vport_x_scale_ena: 0, vport_x_offset_ena: 1, vport_y_scale_ena: 2, vport_y_offset_ena: 3, vport_z_scale_ena: 4,
        vport_z_offset_ena: 5, vtx_xy_fmt: 8, vtx_z_fmt: 9, vtx_w0_fmt: 10, perfcounter_ref: 11,
    }
    PA_CL_VS_OUT_CNTL = 0xa207 {
        clip_dist_ena_0: 0, clip_dist_ena_1: 1, clip_dist_ena_2: 2, clip_dist_ena_3: 3, clip_dist_ena_4: 4,
        clip_dist_ena_5: 5, clip_dist_ena_6: 6, clip_dist_ena_7: 7, cull_dist_ena_0: 8, cull_dist_ena_1: 9,
        cull_dist_ena_2: 10, cull_dist_ena_3: 11, cull_dist_ena_4: 12, cull_dist_ena_5: 13, cull_dist_ena_6: 14,
        cull_dist_ena_7: 15, use_vtx_point_size: 16, use_vtx_edge_flag: 17, use_vtx_render_target_indx: 18,
        use_vtx_viewport_indx: 19, use_vtx_kill_flag: 20, vs_out_misc_vec_ena: 21, vs_out_ccdist0_vec_ena: 22,
        vs_out_ccdist1_vec_ena: 23, vs_out_misc_side_bus_ena: 24, use_vtx_gs_cut_flag: 25, use_vtx_line_width: 26,
    }
    VGT_HOS_MAX_TESS_LEVEL = 0xa286 { max_tess: 0..=31 }
    VGT_HOS_MIN_TESS_LEVEL = 0xa287 { min_tess: 0..=31 }
    VGT_GS_MODE = 0xa290 {
        mode: 0..=2, cut_mode: 4..=5, gs_c_pack_en: 11, es_passthru: 13, partial_thd_at_eoi: 17, suppress_cuts: 18,
        es_write_optimize: 19, gs_write_optimize: 20, onchip: 21..=22,
    }
    VGT_GS_ONCHIP_CNTL = 0xa291 {
        es_verts_per_subgrp: 0..=10, gs_prims_per_subgrp: 11..=21, gs_inst_prims_in_subgrp: 22..=31,
    }
    PA_SC_MODE_CNTL_1 = 0xa293 {
        walk_size: 0, walk_alignment: 1, walk_align8_prim_fits_st: 2, walk_fence_enable: 3, walk_fence_size: 4..=6,
        supertile_walk_order_enable: 7, tile_walk_order_enable: 8, tile_cover_disable: 9, tile_cover_no_scissor: 10,
        zmm_line_extent: 11, zmm_line_offset: 12, zmm_rect_extent: 13, kill_pix_post_hi_z: 14,
        kill_pix_post_detail_mask: 15, ps_iter_sample: 16, multi_shader_engine_prim_discard_enable: 17,
        multi_gpu_supertile_enable: 18, gpu_id_override_enable: 19, gpu_id_override: 20..=23,
        multi_gpu_prim_discard_enable: 24, force_eov_cntdwn_enable: 25, force_eov_rez_enable: 26,
        out_of_order_primitive_enable: 27, out_of_order_water_mark: 28..=30,
    }
    VGT_GS_PER_VS = 0xa297 { gs_per_vs: 0..=3 }
    VGT_GSVS_RING_OFFSET[3, from 1] = 0xa298 { offset: 0..=14 }
    VGT_GS_OUT_PRIM_TYPE = 0xa29b {
        outprim_type: 0..=5, outprim_type_1: 8..=13, outprim_type_2: 16..=21, outprim_type_3: 22..=27,
        unique_type_per_stream: 31,
    }
    VGT_PRIMITIVEID_EN = 0xa2a1 { primitiveid_en: 0, disable_reset_on_eoi: 1, ngg_disable_provok_reuse: 2 }
    VGT_GS_MAX_PRIMS_PER_SUBGROUP = 0xa2a5 { max_prims_per_subgroup: 0..=15 }
    VGT_ESGS_RING_ITEMSIZE = 0xa2ab { itemsize: 0..=14 }
    VGT_GSVS_RING_ITEMSIZE = 0xa2ac { itemsize: 0..=14 }
    VGT_REUSE_OFF = 0xa2ad { reuse_off: 0 }
    VGT_STRMOUT_VTX_STRIDE[4, stride 4] = 0xa2b5 { stride: 0..=9 }
    VGT_GS_MAX_VERT_OUT = 0xa2ce { max_vert_out: 0..=10 }
    VGT_SHADER_STAGES_EN = 0xa2d5 {
        ls_en: 0..=1, hs_en: 2, es_en: 3..=4, gs_en: 5, vs_en: 6..=7, dynamic_hs: 8, dispatch_draw_en: 9,
        dis_dealloc_accum_0: 10, dis_dealloc_accum_1: 11, vs_wave_id_en: 12, primgen_en: 13, ordered_id_mode: 14,
        max_primgrp_in_wave: 15..=18, gs_fast_launch: 19,
    }
    VGT_LS_HS_CONFIG = 0xa2d6 { num_patches: 0..=7, hs_num_input_cp: 8..=13, hs_num_output_cp: 14..=19 }
    VGT_GS_VERT_ITEMSIZE[4] = 0xa2d7 { itemsize: 0..=14 }
    VGT_TF_PARAM = 0xa2db {
        domain: 0..=1, partitioning: 2..=4, topology: 5..=7, disable_donuts: 14, rdreq_policy: 15,
        distribution_mode: 17..=18,
    }
    VGT_GS_INSTANCE_CNT = 0xa2e4 { enable: 0, cnt: 2..=8 }
    VGT_STRMOUT_CONFIG = 0xa2e5 {
        streamout_0_en: 0, streamout_1_en: 1, streamout_2_en: 2, streamout_3_en: 3, rast_stream: 4..=6,
        en_prims_needed_cnt: 7, rast_stream_mask: 8..=11, use_rast_stream_mask: 31,
    }
    VGT_STRMOUT_BUFFER_CONFIG = 0xa2e6 {
        stream_0_buffer_en: 0..=3, stream_1_buffer_en: 4..=7, stream_2_buffer_en: 8..=11, stream_3_buffer_en: 12..=15,
    }
    PA_SC_AA_CONFIG = 0xa2f8 {
        msaa_num_samples: 0..=2, aa_mask_centroid_dtmn: 4, max_sample_dist: 13..=16, msaa_exposed_samples: 20..=22,
        detail_to_exposed_mode: 24..=25, coverage_to_shader_select: 26..=27,
    }
    PA_SU_VTX_CNTL = 0xa2f9 { pix_center: 0, round_mode: 1..=2, quant_mode: 3..=5 }
    PA_SC_SHADER_CONTROL = 0xa310 {
        realign_dquads_after_n_waves: 0..=1, load_collision_waveid: 2, load_intrawave_collision: 3,
    }
    IA_MULTI_VGT_PARAM_PIPED = 0xc258 {
        primgroup_size: 0..=15, partial_vs_wave_on: 16, switch_on_eop: 17, partial_es_wave_on: 18, switch_on_eoi: 19,
        wd_switch_on_eop: 20, en_inst_opt_basic: 21, en_inst_opt_adv: 22, hw_use_only: 23,
    }
}
