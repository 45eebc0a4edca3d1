# irlint: toolchain tilelang=0.1.0 target=sm_80
"""Three warps for a 16 x 128 tile. BitBLAS: "The iterations do not traverse full iter space"."""

from bitblas.ops.general_matmul.tilelang.dense.matmul_tensorcore import MatmulFineGrainScheduler

scheduler = MatmulFineGrainScheduler(M=768, N=768, K=768, trans_B=True)
program = scheduler.apply_config(
    block_row_warps=1,
    block_col_warps=3,
    warp_row_tiles=16,
    warp_col_tiles=16,
    chunk=128,
    num_stages=0,
)
