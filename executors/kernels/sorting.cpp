#include "executors/kernels/sorting.h"

#include <bit>
#include <unordered_map>

#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Unsigned numbers that are ordered as the elements are, so that one sort serves every type.
std::vector<std::uint64_t> sortKeys(const Tensor& data) {
    constexpr std::uint64_t signBit = std::uint64_t{1} << 63;
    std::vector<std::uint64_t> keys;
    if (data.dtype() == DType::String) {
        std::vector<std::string_view> words;
        for (const StringHandle handle : data.data<StringHandle>()) {
            words.push_back(handle.view());
        }
        std::sort(words.begin(), words.end());
        for (const StringHandle handle : data.data<StringHandle>()) {
            keys.push_back(std::lower_bound(words.begin(), words.end(), handle.view()) - words.begin());
        }
    } else if (isFloat(data.dtype())) {
        for (const double value : toVector<double>(data)) {
            const auto bits = std::bit_cast<std::uint64_t>(value);
            keys.push_back(std::isnan(value) ? ~std::uint64_t{0} : value < 0 ? ~bits : bits | signBit);
        }
    } else {
        keys = toVector<std::uint64_t>(data);
        for (std::uint64_t& key : keys) {
            key ^= isSignedInteger(data.dtype()) ? signBit : 0;
        }
    }
    return keys;
}

}  // namespace

Ranked topK(const Tensor& data, const TopKOptions& options) {
    const std::int64_t extent = data.dim(options.axis);
    const std::int64_t count = requireInRange(options.count, 0, extent, "k");
    const Tensor lines = moveAxis(data, options.axis, -1);
    const std::vector<std::uint64_t> keys = sortKeys(lines);
    Shape shape = lines.shape();
    shape[normalizeAxis(-1, lines.rank())] = count;
    Tensor indices = Tensor::uninitialized(DType::I64, shape);
    parallelFor(count > 0 ? indices.size() / count : 0, grainFor(extent), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t line = begin; line < end; ++line) {
            const std::uint64_t* key = &keys[line * extent];
            Shape order = axisRange(0, extent);
            std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](std::int64_t a, std::int64_t b) {
                return key[a] == key[b] ? a < b : (key[a] > key[b]) == options.largest;
            });
            if (options.orderByIndex) {
                std::sort(order.begin(), order.begin() + count);
            }
            std::copy_n(order.begin(), count, &indices.mutableData<std::int64_t>()[line * count]);
        }
    });
    indices = moveAxis(indices, -1, options.axis);
    return {gatherElements(data, indices, options.axis), indices};
}

Distinct distinctSlices(const Tensor& data, std::int64_t axis, bool sorted) {
    const std::int64_t count = data.dim(axis);
    requireAllocatable(DType::I64, {count});
    const std::int64_t width = count > 0 ? data.size() / count : 0;
    const std::vector<std::uint64_t> keys = sortKeys(moveAxis(data, axis, 0));
    const auto below = [&](std::int64_t a, std::int64_t b) {
        const auto at = [&](std::int64_t slice) { return keys.begin() + slice * width; };
        return std::lexicographical_compare(at(a), at(a + 1), at(b), at(b + 1));
    };
    Shape order = axisRange(0, count);
    std::stable_sort(order.begin(), order.end(), below);
    Shape firsts;
    Shape firstOf(count);
    for (const std::int64_t slice : order) {
        if (firsts.empty() || below(firsts.back(), slice)) {
            firsts.push_back(slice);
        }
        firstOf[slice] = firsts.back();
    }
    if (!sorted) {
        std::sort(firsts.begin(), firsts.end());
    }
    Shape inverse(count);
    Shape counts(firsts.size());
    for (std::int64_t i = 0; i < std::ssize(firsts); ++i) {
        inverse[firsts[i]] = i;
    }
    for (std::int64_t slice = 0; slice < count; ++slice) {
        inverse[slice] = inverse[firstOf[slice]];
        ++counts[inverse[slice]];
    }
    return {pickAlong(data, axis, firsts), Tensor::vector(firsts), Tensor::vector(inverse), Tensor::vector(counts)};
}

Shape positionsAmong(const Tensor& data, const Tensor& keys) {
    requireSameType(data, keys);
    const auto codesOf = [](const Tensor& tensor) {
        if (tensor.dtype() != DType::String) {
            return sortKeys(tensor);
        }
        const std::span<const std::uint64_t> handles = tensor.data<std::uint64_t>();
        return std::vector(handles.begin(), handles.end());
    };
    std::unordered_map<std::uint64_t, std::int64_t> known;
    std::int64_t next = 0;
    for (const std::uint64_t code : codesOf(keys)) {
        known[code] = next++;
    }
    Shape positions;
    for (const std::uint64_t code : codesOf(data)) {
        const auto found = known.find(code);
        positions.push_back(found != known.end() ? found->second : -1);
    }
    return positions;
}

}  // namespace graphstep::kernels
