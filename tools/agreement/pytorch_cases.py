"""Calls of PyTorch's operators, for pytorch.py: from its OpInfo database, and written here for the
operators that the database lacks."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
import torch.ao.quantization.fx._decomposed  # noqa: F401 (registers the quantized_decomposed operators)
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

aten = torch.ops.aten
quantized = torch.ops.quantized_decomposed

# Entries that lead to operators of other names.
LEADING_ELSEWHERE = re.compile(
    r"__r|__getitem__|^T$|^(half|float|long|bool|bfloat16|int)$|functional\.(interpolate|upsample|unfold|grid_sample|"
    r"normalize|logsigmoid|softmin|softsign|tanhshrink|dropout[23]d|multi_head)|^linalg.vector_norm"
)
# The entry whose samples suit an overload of another name.
BORROWED = {
    "_softmax": "softmax",
    "_safe_softmax": "softmax",
    "_log_softmax": "log_softmax",
    "_adaptive_avg_pool2d": "adaptive_avg_pool2d",
    "_adaptive_avg_pool3d": "adaptive_avg_pool3d",
    "_unsafe_view": "view",
    "concat": "cat",
    "concatenate": "cat",
    "clip": "clamp",
    "divide": "div",
    "multiply": "mul",
    "subtract": "sub",
    "moveaxis": "movedim",
    "swapaxes": "transpose",
    "swapdims": "transpose",
    "select_copy": "select",
    "slice_copy": "slice",
    "nonzero_numpy": "nonzero",
    "type_as": "add",
    **{f"__{prefix}{name}__": f"bitwise_{name}" for prefix in ("", "i") for name in ("and", "or", "xor")},
    "__lshift__": "bitwise_left_shift",
    "__rshift__": "bitwise_right_shift",
}
# Only the type and the shape of their results are defined.
UNDEFINED = re.compile(r"empty|^rand|dropout")


@dataclass
class Case:
    label: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    is_defined: bool = True

    def tensors(self) -> list[Any]:
        return [leaf for leaf in pytree.tree_leaves((self.args, self.kwargs)) if isinstance(leaf, torch.Tensor)]

    def __call__(self, tensors: Iterator[Any]) -> list[Any]:
        args, kwargs = pytree.tree_map_only(torch.Tensor, lambda _: next(tensors), (self.args, self.kwargs))
        result = self.function(*args, **kwargs)
        return [part for part in (result if isinstance(result, tuple | list) else [result]) if part is not None]

    def copies(self) -> list[Any]:
        return [tensor.detach().clone() for tensor in self.tensors()]

    def expected(self) -> list[Any] | None:
        """None if PyTorch refuses the call, or it gives something other than real, dense tensors."""
        try:
            results = self(iter(self.copies()))
        except Exception:
            return None
        tensors = [*results, *self.tensors()]
        plain = all(isinstance(t, torch.Tensor) and t.layout == torch.strided and not t.is_complex() for t in tensors)
        return results if results and plain else None


def spread(items: list[Any], count: int) -> list[Any]:
    """Up to `count` of them, evenly spaced and with the last, since later samples have more arguments."""
    return items if len(items) <= count else [items[(i + 1) * len(items) // count - 1] for i in range(count)]


def overload_named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(aten, packet), overload or "default")


def on_a_copy(overload: Any) -> Callable[..., Any]:
    return lambda first, *args, **kwargs: overload(first.clone(), *args, **kwargs)


def direct_calls(name: str, samples: list[Case]) -> Iterator[Case]:
    """The samples as calls of one overload, with a number for a tensor where its schema wants that."""
    overload = overload_named(name)
    parameters = overload._schema.arguments
    for sample in samples:
        args = list(sample.args)
        for i, (arg, parameter) in enumerate(zip(args, parameters, strict=False)):
            if isinstance(arg, torch.Tensor) and arg.numel() > 0 and "Tensor" not in str(parameter.type):
                args[i] = arg.flatten()[0].item()
        function = on_a_copy(overload) if overload._schema.is_mutable else overload
        yield Case(f"{name} {sample.label}", function, tuple(args), sample.kwargs, sample.is_defined)


def is_random(name: str, sample: Any) -> bool:
    if "dropout" in name:
        return sample.kwargs.get("training", True) and sample.kwargs.get("p", 0.5) != 0
    return bool(UNDEFINED.search(name))


def from_database(claimed: set[str], dtype: Any, count: int) -> Iterator[tuple[str, Callable[[], list[Case]]]]:
    """For each entry, up to `count` calls as Python spells them, and a quarter as many of each overload."""
    by_entry: dict[str, list[str]] = {}
    for name in sorted(claimed):
        stem = re.sub(r"(?<!_)_$", "", name.partition(".")[0])
        by_entry.setdefault(BORROWED.get(stem, stem), []).append(name)

    def cases(entry: Any, overloads: list[str]) -> list[Case]:
        torch.manual_seed(0)
        samples = [
            Case(f"#{i}", entry.op, (sample.input, *sample.args), sample.kwargs, not is_random(entry.name, sample))
            for i, sample in enumerate(entry.sample_inputs("cpu", dtype))
            if not sample.kwargs.get("dropout_p")
        ]
        for sample in samples if "multi_head" in entry.name else ():
            sample.kwargs["training"] = False  # Or it would drop weights at random.
        chosen = spread(samples, count)
        for name in overloads:
            accepted = [case for case in direct_calls(name, spread(samples, 2 * count + 16)) if case.expected()]
            chosen += spread(accepted, max(count // 4, 1))
        return [case for case in chosen if case.expected()]

    for entry in op_db:
        overloads = by_entry.get(entry.name.rpartition(".")[2], []) if re.match(r"(nn\.|[^.]*$)", entry.name) else []
        if (overloads or LEADING_ELSEWHERE.search(entry.name)) and dtype in entry.supported_dtypes("cpu"):
            yield entry.full_name, lambda entry=entry, overloads=overloads: cases(entry, overloads)  # type: ignore[misc]


def python_numbers(first: Any, second: Any, real: Any) -> list[Any]:
    a, b, x = first.item(), second.item(), real.item()
    torch._check(b > 0)
    numbers = [a + b, a - b, a * b, a // b, a % b, b**2, -a, a / b, x * a, math.trunc(x), torch.sym_float(a)]
    numbers += [torch.sym_max(a, b), torch.sym_min(a, b), torch.sym_ite(a > b, a, b), torch._sym_sqrt(b)]
    truths = [a == b, a != b, a < b, a <= b, a > b, a >= b, (a < b) & (a < 0), (a < b) | (a > 9), torch.sym_not(a < b)]
    numbers += [torch.sym_ite(truth, b, b + 1) for truth in truths]
    return [torch.scalar_tensor(number, dtype=torch.float64) for number in numbers]


def counted_sizes(x: Any) -> Any:
    found = x.nonzero()
    count = aten._local_scalar_dense(x.ne(0).sum())
    torch._check(count >= 0)
    aten._assert_async(x.ne(0).any())
    aten._assert_async.msg(x.ne(0).any(), "all are zero")
    return torch.ones(aten.sym_size.int(found, 0) + count)


def rotary(x: Any, angles: Any) -> Any:
    return torch.view_as_real(torch.view_as_complex(x) * torch.polar(torch.ones_like(angles), angles))


def recurrent_cases() -> Iterator[tuple[Any, ...]]:
    r = torch.randn
    for name, gates in (("lstm", 4), ("gru", 3), ("rnn_tanh", 1), ("rnn_relu", 1)):
        for layers, directions, has_biases in ((1, 1, False), (2, 2, True)):
            parameters = []
            for width in [3] * directions + [2 * directions] * directions * (layers - 1):
                parameters += [r(2 * gates, width), r(2 * gates, 2), r(2 * gates), r(2 * gates)][: 2 + 2 * has_biases]
            states = [r(layers * directions, 4, 2) for _ in range(2)]
            options = (has_biases, layers, 0.0, False, directions == 2, has_biases)
            yield getattr(aten, name).input, r(4, 4, 3), states if gates == 4 else states[0], parameters, *options
        state = [r(4, 2), r(4, 2)] if gates == 4 else r(4, 2)
        yield (
            getattr(aten, f"{name}_cell"),
            r(4, 3),
            state,
            r(2 * gates, 3),
            r(2 * gates, 2),
            r(2 * gates),
            r(2 * gates),
        )


def quantized_cases() -> Iterator[tuple[Any, ...]]:
    x, codes = torch.randn(3, 8), torch.randint(-128, 128, (3, 8), dtype=torch.int8)
    scales, zero_points, limits = torch.tensor([0.01, 0.02, 0.3]), torch.tensor([0, -3, 5]), (-100, 127, torch.int8)
    for verb, data in (("quantize", x), ("dequantize", codes)):
        yield getattr(quantized, f"{verb}_per_tensor").default, data, 0.013, 4, *limits
        yield getattr(quantized, f"{verb}_per_tensor").tensor, data, scales[0].double(), zero_points[1], *limits
        yield getattr(quantized, f"{verb}_per_channel").default, data, scales, zero_points, 0, *limits
    yield quantized.choose_qparams.tensor, x, -128, 127, 1e-7, torch.int8


def other_cases() -> Iterator[tuple[Any, ...]]:
    r = torch.randn
    image, channels = r(2, 3, 5, 6), (r(3), r(3), r(3), r(3).abs())
    yield python_numbers, torch.tensor(-7), torch.tensor(2), torch.tensor(-2.5, dtype=torch.float64)
    for function in (lambda n: n << 2, lambda n: n >> 1):
        yield lambda x, function=function: x + function(x.item()), torch.tensor(14)
    yield counted_sizes, torch.tensor([0, 3, 0, 1])
    yield lambda x: (aten._log_softmax(x, 0, False), x.clone().zero_(), aten.squeeze_copy.dims(x, [0, 1])), r(3, 1)
    yield lambda x: (aten.movedim.int(x, 0, 2), aten.moveaxis.int(x, -1, 1)), image
    yield lambda x: aten.to.dtype_layout(x, dtype=torch.int32, layout=torch.strided), r(3) * 9
    yield lambda x, y: aten.meshgrid.default([x, y]), r(2), r(3)
    yield aten.max_pool1d_with_indices, r(2, 3, 7), [3], [2], [1]
    yield lambda x: x + torch.rand(3).ge(0), r(3)
    yield rotary, r(3, 4, 2), r(4)
    yield lambda x, y: torch.cond(x.sum() > 0, torch.add, torch.mul, (x, y)), r(3), r(3)
    yield lambda i, x: torch.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x * 2), (i, x)), torch.tensor(0), r(3)
    yield torch.no_grad()(torch.sin), r(3)
    yield torch.autocast("cpu", torch.bfloat16)(torch.mm), r(2, 3), r(3, 2)
    yield lambda x: x.clone()[1:].mul_(2)._base + 1, r(3, 2)
    yield lambda x: x + torch.tensor([1.0, 2.0]), r(2)
    yield lambda x: x.view(torch.int16), r(2, 3)
    yield lambda x, y: x.clone().copy_(y), r(2, 3), torch.arange(3)
    yield lambda x, y: aten.copy(x, y), r(2, 3), torch.arange(3)
    yield lambda x, y: (aten.fill.Tensor(x, y), aten.fill_.Tensor(x.clone(), y)), r(2, 3), r(())
    yield lambda x, y: (aten.to.other(x, y), aten._to_copy(x, dtype=y.dtype)), r(3) * 9, torch.arange(2)
    yield lambda x, i: aten._unsafe_index.Tensor(x, [None, i]), r(2, 3), torch.tensor([2, 0])
    yield lambda x: (aten.where.Scalar(x > 0, 1, 2.5), aten.where.ScalarSelf(x > 0, 1, x), *aten.where(x > 0)), r(2, 3)
    yield lambda x: (aten.where.ScalarOther(x > 0, x, 2), aten.alias(x), aten.detach(x), x.clone().detach_()), r(2, 3)
    yield lambda x: (aten.split.sizes(x, [1, 2], 1)[1], aten.repeat_interleave.Tensor(x[0].gt(0) + 1)), r(2, 3)
    yield lambda x: (aten.dropout_(x.clone(), 0.5, False), aten.feature_dropout_(x.clone(), 0.5, False)), image
    yield lambda x: aten.native_dropout(x, 0.5, False), r(4)
    # Long enough to be computed in blocks.
    long = r(1, 2, 130, 2), r(1, 1, 65, 2), r(1, 1, 65, 1)
    yield lambda q, k, v: aten.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True), *long
    yield (
        lambda q, k, v: aten.scaled_dot_product_attention(q, k, v, q[..., :1] > k.mT[:, :, :1], enable_gqa=True),
        *long,
    )
    yield aten._weight_norm, r(3, 2, 2), r(3, 1, 1), 0
    yield aten._weight_norm, r(3, 2, 2), r(1, 1, 2), 2
    yield aten.col2im, r(2, 8, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1]
    yield aten.convolution, image, r(3, 2, 2, 3), r(2), [2, 1], [1, 0], [1, 2], True, [1, 0], 1
    yield aten._native_batch_norm_legit_no_training, image, *channels, 0.1, 1e-3
    yield aten._native_batch_norm_legit_functional, image, *channels, True, 0.1, 1e-3
    yield aten._native_batch_norm_legit.no_stats, image, *channels[:2], True, 0.1, 1e-3
    yield aten.native_group_norm, image, *channels[:2], 2, 3, 30, 3, 1e-5
    yield aten.upsample_nearest2d.default, image, [7, 4]
    for name in ("upsample_bilinear2d", "upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"):
        yield getattr(aten, name).default, image, [3, 9], False
        yield getattr(aten, name).vec, image, None, False, [0.7, 1.5]
    for axes in (1, 2, 3):
        for mode in ("reflection", "replication"):
            yield getattr(aten, f"{mode}_pad{axes}d"), r(2, *[3] * axes), [2, 1] * axes


def written_here() -> list[Case]:
    torch.manual_seed(0)
    calls = [*recurrent_cases(), *quantized_cases(), *other_cases()]
    return [Case(f"#{i} {function.__name__}", function, tuple(args), {}) for i, (function, *args) in enumerate(calls)]
