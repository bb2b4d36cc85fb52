// Operators whose result PyTorch keeps in the memory of their argument, and the writes through them. Ours are copies:
// see core/formats/pytorch/shared_memory.h.
#include <algorithm>
#include <numeric>

#include "core/base/limits.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

Values same(const Call& call) {
    return {call.self()};
}

/// The shape that a call asks for, outright or as that of another tensor.
Shape wantedShape(const Call& call) {
    return call.has("other") ? call.tensor("other").shape() : call.integers(call.has("shape") ? "shape" : "size");
}

Values view(const Call& call) {
    return {reshape(call.self(), wantedShape(call))};
}

Values viewAsType(const Call& call) {
    const Tensor x = call.self();
    const DType type = call.dtype("dtype", x.dtype());
    Shape shape = x.shape();
    if (elementSize(type) != elementSize(x.dtype())) {
        const std::int64_t rowBytes = checkedMultiply(x.dim(-1), std::int64_t(elementSize(x.dtype())));
        shape.back() = exactQuotient(rowBytes, std::int64_t(elementSize(type)), "the size of the new type");
    }
    const Tensor seen =
        Tensor::fromBytes(type == DType::Bool ? DType::U8 : type, shape, {x.bytes(), std::size_t(x.byteSize())});
    return {convert(seen, type)};
}

Shape withAxesReplaced(const Shape& shape, std::int64_t begin, std::int64_t end, const Shape& extents) {
    return joined(joined(subShape(shape, 0, begin), extents), subShape(shape, end));
}

Values flattenAxes(const Call& call) {
    const Tensor x = withAnAxis(call.self());
    const std::int64_t begin = call.axis("start_dim", 0);
    const std::int64_t end = requireInRange(call.axis("end_dim", -1), begin, x.rank() - 1, "end_dim") + 1;
    return {x.reshaped(withAxesReplaced(x.shape(), begin, end, {elementCount(subShape(x.shape(), begin, end))}))};
}

Values unflatten(const Call& call) {
    const Tensor x = call.self();
    const std::int64_t axis = call.axis("dim");
    const Shape extents = reshape(Tensor::uninitialized(DType::U8, {x.dim(axis)}), call.integers("sizes")).shape();
    return {x.reshaped(withAxesReplaced(x.shape(), axis, axis + 1, extents))};
}

Values squeezeOnes(const Call& call) {
    const Tensor x = withAnAxis(call.self());
    Shape axes = call.has("dim") && call.self().rank() > 0 ? call.integers("dim") : axisRange(0, x.rank());
    std::erase_if(axes, [&](std::int64_t axis) { return x.dim(axis) != 1; });
    return {squeeze(x, axes)};
}

Tensor swapped(const Tensor& x, std::int64_t first, std::int64_t second) {
    if (x.rank() < 2) {
        return x;
    }
    Shape order = axisRange(0, x.rank());
    std::swap(order[normalizeAxis(first, x.rank())], order[normalizeAxis(second, x.rank())]);
    return transpose(x, order);
}

Values swapAxes(const Call& call) {
    const bool saysAxis = call.has("axis0");
    return {swapped(call.self(), call.axis(saysAxis ? "axis0" : "dim0"), call.axis(saysAxis ? "axis1" : "dim1"))};
}

Values permute(const Call& call) {
    return {transpose(call.self(), normalizeAxes(call.integers("dims"), call.self().rank()))};
}

Values reverseAxes(const Call& call) {
    Shape order = axisRange(0, call.self().rank());
    std::ranges::reverse(order);
    return {transpose(call.self(), order)};
}

Values moveAxes(const Call& call) {
    const Tensor x = withAnAxis(call.self());
    const Shape from = normalizeAxes(call.integers("source"), x.rank());
    const Shape to = normalizeAxes(call.integers("destination"), x.rank());
    requireLength(to.size(), std::ssize(from), "destination");
    Shape others = axisRange(0, x.rank());
    std::erase_if(others, [&](std::int64_t axis) { return std::ranges::count(from, axis) > 0; });
    Shape order;
    for (std::int64_t axis = 0, next = 0; axis < x.rank(); ++axis) {
        const auto moved = std::ranges::find(to, axis);
        order.push_back(moved != to.end() ? from[moved - to.begin()] : others[next++]);
    }
    return {call.self().rank() == 0 ? call.self() : transpose(x, order)};
}

Values expand(const Call& call) {
    const Tensor x = call.self();
    Shape shape = wantedShape(call);
    for (std::int64_t back = 1; back <= std::min(x.rank(), std::ssize(shape)); ++back) {
        std::int64_t& extent = shape[shape.size() - back];
        extent = extent == -1 ? x.dim(-back) : extent;
    }
    return {broadcastTo(x, shape)};
}

Values sliceRange(const Call& call) {
    const std::int64_t step = requireInRange(call.integer("step", 1), 1, INT64_MAX, "step");
    return {
        slice(call.self(), {{call.axis("dim", 0), call.integer("start", 0), call.integer("end", INT64_MAX), step}})};
}

Values narrow(const Call& call) {
    const std::int64_t axis = call.axis("dim");
    const std::int64_t extent = call.self().dim(axis);
    std::int64_t start = requireInRange(call.integer("start"), -extent, extent, "start");
    start += start < 0 ? extent : 0;
    const std::int64_t length = requireInRange(call.integer("length"), 0, extent - start, "length");
    return {slice(call.self(), {{axis, start, start + length}})};
}

Values selectAt(const Call& call) {
    return {gather(call.self(), Tensor::scalar(call.integer("index")), {.axis = call.axis("dim")})};
}

/// Fails before a list of that many pieces is built for a node that cannot give them.
void requirePieces(const Call& call, std::int64_t count) {
    if (count != std::int64_t(call.op().outputCount()) && !call.has("piece") && !call.has("view")) {
        fail(ErrorKind::InvalidValue, "{} falls into {} pieces, and the program was exported for {}",
             describe(call.self()), count, call.op().outputCount());
    }
}

Values splitInto(const Call& call, std::int64_t length, std::int64_t count) {
    const std::int64_t axis = call.axis("dim", 0);
    requirePieces(call, count);
    Shape extents(count, length);
    extents.back() = call.self().dim(axis) - length * (count - 1);
    return valuesOf(split(call.self(), axis, extents));
}

Values splitByLength(const Call& call) {
    const std::int64_t extent = call.self().dim(call.axis("dim", 0));
    const std::int64_t length = requireInRange(call.integer("split_size"), extent > 0 ? 1 : 0, INT64_MAX, "split_size");
    return splitInto(call, length, extent > 0 ? ceilDivide(extent, length) : 1);
}

Values chunk(const Call& call) {
    const std::int64_t extent = call.self().dim(call.axis("dim", 0));
    const std::int64_t chunks = requireInRange(call.integer("chunks"), 1, limits::nodes, "chunks");
    const std::int64_t length = ceilDivide(extent, chunks);
    return splitInto(call, length, extent > 0 ? ceilDivide(extent, length) : chunks);
}

Values splitBySizes(const Call& call) {
    const Shape extents = call.integers(call.has("split_size") ? "split_size" : "split_sizes");
    return valuesOf(split(call.self(), call.axis("dim", 0), extents));
}

Values splitAtPositions(const Call& call) {
    const std::int64_t axis = call.axis("dim", 0);
    const std::int64_t extent = call.self().dim(axis);
    Shape ends = call.integers("indices");
    const std::int64_t sections = requireInRange(call.integer("sections", 1), 1, limits::nodes, "sections");
    for (std::int64_t i = 1; i < sections; ++i) {
        ends.push_back(i * (extent / sections) + std::min(i, extent % sections));
    }
    ends.push_back(extent);
    requirePieces(call, std::ssize(ends));
    Values pieces;
    for (std::size_t i = 0; i < ends.size(); ++i) {
        pieces.emplace_back(slice(call.self(), {{axis, i > 0 ? ends[i - 1] : 0, ends[i]}}));
    }
    return pieces;
}

Values unbind(const Call& call) {
    const std::int64_t axis = call.axis("dim", 0);
    requirePieces(call, call.self().dim(axis));
    Values pieces;
    for (std::int64_t i = 0; i < call.self().dim(axis); ++i) {
        pieces.emplace_back(sliceAt(call.self(), axis, i));
    }
    return pieces;
}

Tensor diagonalOf(const Tensor& x, std::int64_t offset, const Shape& axes) {
    const Shape pair = normalizeAxes(axes, x.rank());
    const Shape all = stridesOf(x.shape());
    const std::int64_t shift = requireInRange(offset, -largestParameter, largestParameter, "offset");
    const std::int64_t row = std::max<std::int64_t>(-shift, 0);
    const std::int64_t column = std::max<std::int64_t>(shift, 0);
    Shape shape;
    Shape strides;
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
        if (axis != pair[0] && axis != pair[1]) {
            shape.push_back(x.dim(axis));
            strides.push_back(all[axis]);
        }
    }
    shape.push_back(std::max<std::int64_t>(std::min(x.dim(pair[0]) - row, x.dim(pair[1]) - column), 0));
    strides.push_back(all[pair[0]] + all[pair[1]]);
    return elementCount(shape) == 0 ? Tensor::zeros(x.dtype(), shape)
                                    : copyView(x, shape, strides, row * all[pair[0]] + column * all[pair[1]]);
}

Values diagonal(const Call& call) {
    return {diagonalOf(call.self(), call.integer("offset", 0), {call.integer("dim1", 0), call.integer("dim2", 1)})};
}

Values unfold(const Call& call) {
    const Tensor x = withAnAxis(call.self());
    const std::int64_t axis = call.axis("dimension");
    const std::int64_t size = requireInRange(call.integer("size"), 0, x.dim(axis), "size");
    const std::int64_t step = requireInRange(call.integer("step"), 1, largestParameter, "step");
    Shape shape = joined(x.shape(), {size});
    Shape strides = stridesOf(x.shape());
    strides.push_back(strides[axis]);
    shape[axis] = (x.dim(axis) - size) / step + 1;
    strides[axis] = checkedMultiply(strides[axis], step);
    const Tensor windows = copyView(x, shape, strides);
    return {call.self().rank() == 0 ? windows.reshaped({size}) : windows};
}

/// The positions in memory of a view, each checked to be one of `extent`.
Tensor addressesOf(const Shape& shape, const Shape& strides, std::int64_t offset, std::int64_t extent) {
    requireLength(strides.size(), std::ssize(shape), "the strides");
    if (elementCount(shape) == 0) {
        return Tensor::zeros(DType::I64, shape);
    }
    std::int64_t last = requireInRange(offset, 0, extent, "storage_offset");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        last =
            checkedAdd(last, checkedMultiply(shape[axis] - 1, requireInRange(strides[axis], 0, INT64_MAX, "a stride")));
    }
    requireInRange(last, 0, extent - 1, "the last position that the strides reach");
    return copyView(positionsIn({last + 1}), shape, strides, offset);
}

/// The reader gives "self_stride" where PyTorch does not lay the argument out row by row.
Values asStrided(const Call& call) {
    const Tensor x = call.self();
    Tensor owners = positionsIn({x.size()});
    if (call.has("self_stride") && x.size() > 0) {
        const Tensor places = addressesOf(x.shape(), call.integers("self_stride"), 0, largestParameter);
        const Tensor gaps = Tensor::filled(DType::I64, {elementAs<std::int64_t>(places, x.size() - 1) + 1}, -1);
        owners = scatter(gaps, places.reshaped({x.size()}), owners, 0);
    }
    const Tensor addresses =
        addressesOf(call.integers("size"), call.integers("stride"), call.integer("storage_offset", 0), owners.size());
    const Tensor picked = gather(owners, addresses, {});
    if (std::ranges::count(picked.data<std::int64_t>(), -1) > 0) {
        fail(ErrorKind::Unsupported, "the strides reach memory between the elements of {}", describe(x));
    }
    return {gather(x.reshaped({x.size()}), picked, {})};
}

/// The first argument, with `written` in the places that a view of it shows.
Tensor writeThrough(const Call& call, Adapter viewOf, const Tensor& written, std::int64_t piece = 0) {
    const Tensor x = call.self();
    const Values views = viewOf(call.on(positionsIn(x.shape())));
    const Tensor& shown = views[requireInRange(piece, 0, std::ssize(views) - 1, "piece")].tensor();
    const Tensor flat = x.reshaped({x.size()});
    Tensor places = shown.reshaped({shown.size()});
    Tensor updates = broadcastTo(convert(written, x.dtype()), shown.shape()).reshaped({shown.size()});
    if (call.has("overlaps")) {
        // A view that shows an element twice may have been written in only one of the two places.
        const Tensor before = gather(flat, places, {});
        const Tensor isChanged = binary(Binary::And, compare(Comparison::NotEqual, before, updates),
                                        binary(Binary::Or, compare(Comparison::Equal, before, before),
                                               compare(Comparison::Equal, updates, updates)));
        places = compress(places, isChanged, 0);
        updates = compress(updates, isChanged, 0);
    }
    return scatter(flat, places, updates, 0).reshaped(x.shape());
}

template <Adapter View>
Values scatterInto(const Call& call) {
    return {writeThrough(call, View, call.tensor("src"))};
}

Values writeBack(const Call& call) {
    const auto name = call.op().attribute<std::string>("view");
    const Overloads* row = findOverload("", name);
    if (row == nullptr) {
        fail(ErrorKind::Unsupported, "the view {} is not supported", name);
    }
    return {writeThrough(call, row->run, call.tensor("written"), call.integer("piece", 0))};
}

Values embedDiagonal(const Call& call) {
    const Tensor x = call.self();
    const std::int64_t offset =
        requireInRange(call.integer("offset", 0), -largestParameter, largestParameter, "offset");
    const Shape axes = normalizeAxes({call.integer("dim1", -2), call.integer("dim2", -1)}, x.rank() + 1);
    const std::int64_t side = x.dim(-1) + std::abs(offset);
    Shape shape = subShape(x.shape(), 0, x.rank() - 1);
    shape.insert(shape.begin() + std::ranges::min(axes), side);
    shape.insert(shape.begin() + std::ranges::max(axes), side);
    const Tensor places = diagonalOf(positionsIn(shape), offset, axes);
    return {scatter(Tensor::zeros(x.dtype(), {elementCount(shape)}), places, x, 0).reshaped(shape)};
}

// clang-format off
constexpr Overloads table[] = {
    {"alias alias_copy clone contiguous detach[_] lift_fresh_copy positive resolve_conj resolve_neg", "", same},
    {"view view_copy _unsafe_view view_as reshape reshape_as", "size shape other", view},
    {"view.dtype", "dtype", viewAsType},
    {"flatten.using_ints ravel", "start_dim end_dim", flattenAxes},
    {"unflatten.int", "dim sizes", unflatten},
    {"squeeze[_] squeeze[_].dim squeeze[_].dims squeeze_copy squeeze_copy.dim squeeze_copy.dims", "dim", squeezeOnes},
    {"unsqueeze[_] unsqueeze_copy", "dim", [](const Call& call) -> Values { return {unsqueeze(call.self(), {call.integer("dim")})}; }},
    {"transpose.int transpose_ transpose_copy.int swapaxes swapdims", "dim0 dim1 axis0 axis1", swapAxes},
    {"t[_] t_copy mT", "", [](const Call& call) -> Values { return {swapped(call.self(), -2, -1)}; }},
    {"numpy_T", "", reverseAxes},
    {"permute permute_copy", "dims", permute},
    {"movedim.int movedim.intlist moveaxis.int moveaxis.intlist", "source destination", moveAxes},
    {"expand expand_copy expand_as broadcast_to", "size other implicit", expand},
    {"slice.Tensor slice_copy.Tensor", "dim start end step", sliceRange},
    {"narrow narrow_copy", "dim start length", narrow},
    {"select.int select_copy.int", "dim index", selectAt},
    {"split.Tensor unsafe_split.Tensor", "split_size dim", splitByLength},
    {"split.sizes split_with_sizes split_with_sizes_copy", "split_size split_sizes dim", splitBySizes},
    {"chunk unsafe_chunk", "chunks dim", chunk},
    {"tensor_split.sections tensor_split.indices", "sections indices dim", splitAtPositions},
    {"unbind.int unbind_copy.int", "dim", unbind},
    {"diagonal diagonal_copy", "offset dim1 dim2", diagonal},
    {"unfold unfold_copy", "dimension size step", unfold},
    {"as_strided as_strided_copy", "size stride storage_offset self_stride", asStrided},

    {"slice_scatter", "src dim start end step", scatterInto<sliceRange>},
    {"select_scatter", "src dim index", scatterInto<selectAt>},
    {"diagonal_scatter", "src offset dim1 dim2", scatterInto<diagonal>},
    {"as_strided_scatter", "src size stride storage_offset self_stride", scatterInto<asStrided>},
    {"diag_embed", "offset dim1 dim2", embedDiagonal},
    {"write_back", "written view piece overlaps", writeBack, pytorchformat::ownDomain},
};
// clang-format on

}  // namespace

Tensor positionsIn(const Shape& shape) {
    Tensor positions = Tensor::uninitialized(DType::I64, shape);
    const std::span<std::int64_t> numbers = positions.mutableData<std::int64_t>();
    std::iota(numbers.begin(), numbers.end(), 0);
    return positions;
}

OverloadTable viewOps() {
    return table;
}

}  // namespace graphstep::pytorchops
