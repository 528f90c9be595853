"""Operators for sweep.py with other types, odd shapes, and kernels that model_operators.py leaves out."""

import torch
from model_operators import attention, every_row, gradient, image, real, step
from torch.nn import functional
from torch.nn.attention import SDPBackend

F16, F32, F64, C64 = torch.float16, torch.float32, torch.float64, torch.complex64


def scaled_product(a, b, scale_a, scale_b):
    return torch._scaled_mm(a, b.t(), scale_a, scale_b, out_dtype=torch.bfloat16)


def eight_bit(*shape):
    return real(*shape).to(torch.float8_e4m3fn)


def integers(*shape, dtype=torch.int8):
    return torch.randint(0, 100, shape, device="cuda", dtype=dtype)


OPERATORS = {
    "mm_f16_odd": (torch.mm, lambda: (real(1001, 333, dtype=F16), real(333, 777, dtype=F16))),
    "mm_f64": (torch.mm, lambda: (real(512, 768, dtype=F64), real(768, 256, dtype=F64))),
    "mm_complex": (torch.mm, lambda: (real(256, 256, dtype=C64), real(256, 128, dtype=C64))),
    "mm_transposed": (lambda a, b: a.t() @ b.t(), lambda: (real(1024, 2048), real(512, 1024))),
    "mm_split_k": (torch.mm, lambda: (real(64, 65536), real(65536, 64))),
    "mm_int8": (torch._int_mm, lambda: (integers(512, 1024), integers(1024, 256))),
    "mm_fp8": (
        scaled_product,
        lambda: (eight_bit(1024, 2048), eight_bit(512, 2048), real(1, dtype=F32), real(1, dtype=F32)),
    ),
    "addmm_f32": (
        torch.addmm,
        lambda: (real(512, 256, dtype=F32), real(512, 128, dtype=F32), real(128, 256, dtype=F32)),
    ),
    "baddbmm": (torch.baddbmm, lambda: (real(8, 256, 256), real(8, 256, 64), real(8, 64, 256))),
    "mv": (torch.mv, lambda: (real(4096, 1024, dtype=F32), real(1024, dtype=F32))),
    "dot": (torch.dot, lambda: (real(1 << 20, dtype=F32), real(1 << 20, dtype=F32))),
    "linear_backward": (
        gradient(lambda x, w: functional.gelu(functional.linear(x, w))),
        lambda: (real(2048, 1024), real(512, 1024)),
    ),
    "efficient_attention": (
        attention(SDPBackend.EFFICIENT_ATTENTION),
        lambda: tuple(real(2, 8, 512, 64, dtype=F16) for _ in "qkv"),
    ),
    "causal_attention": (
        attention(SDPBackend.FLASH_ATTENTION, is_causal=True),
        lambda: tuple(real(3, 5, 777, 64, dtype=F16) for _ in "qkv"),
    ),
    "attention_backward": (
        gradient(attention(SDPBackend.CUDNN_ATTENTION, is_causal=True)),
        lambda: tuple(real(2, 8, 1024, 64) for _ in "qkv"),
    ),
    "conv1d": (functional.conv1d, lambda: (real(8, 64, 1024, dtype=F16), real(128, 64, 5, dtype=F16))),
    "conv2d_f32": (
        lambda x, w: functional.conv2d(x, w, padding=1),
        lambda: (real(8, 32, 64, 64, dtype=F32), real(64, 32, 3, 3, dtype=F32)),
    ),
    "conv2d_pointwise": (functional.conv2d, lambda: (image(16, 256, 28, 28), image(512, 256, 1, 1))),
    "conv2d_depthwise": (
        lambda x, w: functional.conv2d(x, w, padding=1, groups=64),
        lambda: (image(16, 64, 56, 56), real(64, 1, 3, 3)),
    ),
    "conv3d": (
        lambda x, w: functional.conv3d(x, w, padding=1),
        lambda: (real(2, 16, 16, 32, 32), real(32, 16, 3, 3, 3)),
    ),
    "conv_transpose": (
        lambda x, w: functional.conv_transpose2d(x, w, stride=2),
        lambda: (image(8, 64, 28, 28), image(64, 32, 2, 2)),
    ),
    "rms_norm": (lambda x, w: functional.rms_norm(x, (4096,), w), lambda: (real(1000, 4096), real(4096))),
    "group_norm": (lambda x: functional.group_norm(x, 8), lambda: (real(8, 64, 32, 32, dtype=F32),)),
    "layer_norm_backward": (
        gradient(lambda x, w: functional.layer_norm(x, (1024,), w)),
        lambda: (real(2048, 1024), real(1024)),
    ),
    "log_softmax_wide": (lambda x: x.log_softmax(-1), lambda: (real(64, 50257, dtype=F32),)),
    "sum_all": (torch.sum, lambda: (real(1 << 24, dtype=F32),)),
    "var_mean": (lambda x: torch.var_mean(x, 1)[0], lambda: (real(333, 7777, dtype=F16),)),
    "sort": (lambda x: x.sort(-1).values, lambda: (real(16, 65536, dtype=F32),)),
    "stack": (
        lambda a, b, c: torch.stack((a, b, c)),
        lambda: tuple(real(300, 1000, dtype=F32) for _ in "abc"),
    ),
    "where": (torch.where, lambda: (integers(1 << 20) > 50, real(1 << 20), real(1 << 20))),
    "index_select": (
        lambda x, rows: x.index_select(0, rows),
        lambda: (real(4096, 300, dtype=F16), every_row(4096)),
    ),
    "advanced_index": (lambda x, rows: x[rows], lambda: (real(2048, 512), every_row(2048))),
    "scatter": (
        lambda x, rows: torch.empty_like(x).scatter_(0, rows, x),
        lambda: (real(1 << 18, dtype=F32), every_row(1 << 18)),
    ),
    "flip": (lambda x: x.flip(0), lambda: (real(1000, 1000),)),
    "tril": (lambda x: (x * 2).tril(), lambda: (real(2048, 2048),)),
    "upsample": (
        lambda x: functional.interpolate(x, scale_factor=2, mode="bilinear"),
        lambda: (real(4, 16, 64, 64, dtype=F32),),
    ),
    "avg_pool": (lambda x: functional.adaptive_avg_pool2d(x, 7), lambda: (image(16, 64, 56, 56),)),
    "sgd_foreach": (
        step(torch.optim.SGD, foreach=True),
        lambda: (real(3000, 1000, dtype=F32), real(3000, 1000, dtype=F32)),
    ),
    "foreach_norm": (
        lambda a, b: torch.stack(torch._foreach_norm([a, b])),
        lambda: (real(2048, 2048), real(1000)),
    ),
    "compiled_softmax": (torch.compile(lambda x: (x * 2).softmax(-1)), lambda: (real(2000, 3000),)),
}
