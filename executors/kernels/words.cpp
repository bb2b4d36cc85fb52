#include "executors/kernels/words.h"

#include <re2/re2.h>

#include <map>

#include "core/base/text.h"
#include "core/platform/strings.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/sorting.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

std::span<const StringHandle> stringsOf(const Tensor& data) {
    requireType(data, DType::String, "the data");
    return data.data<StringHandle>();
}

std::vector<std::string_view> piecesOf(std::string_view rest, std::string_view delimiter, std::int64_t mostSplits) {
    constexpr std::string_view blanks = " \t\n\v\f\r";
    std::vector<std::string_view> pieces;
    while (true) {
        if (delimiter.empty()) {
            rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(blanks)));
            if (rest.empty()) {
                return pieces;
            }
        }
        const std::size_t end = delimiter.empty() ? rest.find_first_of(blanks) : rest.find(delimiter);
        if (end == std::string_view::npos || std::ssize(pieces) == mostSplits) {
            pieces.push_back(rest);
            return pieces;
        }
        pieces.push_back(rest.substr(0, end));
        rest.remove_prefix(end + delimiter.size());
    }
}

// Strings are interned, so their handles compare like numbers.
std::map<Shape, std::int64_t> ngramColumns(const NgramOptions& options) {
    const std::span<const std::int64_t> pool = options.pool.data<std::int64_t>();
    std::map<Shape, std::int64_t> columns;
    std::int64_t next = 0;
    for (std::int64_t length = 1; length <= std::ssize(options.starts); ++length) {
        const std::int64_t end = length < std::ssize(options.starts) ? options.starts[length] : std::ssize(pool);
        requireInRange(end, 0, std::ssize(pool), "a start in the pool");
        for (std::int64_t at = requireInRange(options.starts[length - 1], 0, end, "a start in the pool");
             at + length <= end; at += length) {
            requireInRange(next, 0, std::ssize(options.columns) - 1, "the number of an n-gram with a column");
            columns.emplace(Shape(pool.begin() + at, pool.begin() + at + length), options.columns[next++]);
        }
    }
    return columns;
}

}  // namespace

Tensor concatenateStrings(const Tensor& a, const Tensor& b) {
    const Shape shape = broadcastShapes(a.shape(), b.shape());
    const Tensor left = broadcastTo(a, shape);
    const Tensor right = broadcastTo(b, shape);
    std::vector<std::string> words;
    for (std::int64_t i = 0; i < left.size(); ++i) {
        words.emplace_back(stringsOf(left)[i].view()).append(stringsOf(right)[i].view());
    }
    return Tensor::fromStrings(shape, words);
}

SplitStrings splitStrings(const Tensor& data, std::string_view delimiter, std::int64_t mostSplits) {
    std::vector<std::vector<std::string_view>> rows;
    Shape counts;
    std::int64_t width = 0;
    for (const StringHandle handle : stringsOf(data)) {
        counts.push_back(std::ssize(rows.emplace_back(piecesOf(handle.view(), delimiter, mostSplits))));
        width = std::max(width, counts.back());
    }
    Tensor pieces = Tensor::zeros(DType::String, joined(data.shape(), {width}));
    for (std::size_t row = 0; row < rows.size(); ++row) {
        for (std::size_t i = 0; i < rows[row].size(); ++i) {
            pieces.mutableData<StringHandle>()[row * width + i] = StringHandle(rows[row][i]);
        }
    }
    return {pieces, Tensor::of(data.shape(), counts)};
}

Tensor matchWhole(const Tensor& data, std::string_view pattern) {
    const RE2 expression(pattern, RE2::Quiet);
    if (!expression.ok()) {
        fail(ErrorKind::InvalidValue, "cannot use the pattern '{}': {}", printable(pattern),
             printable(expression.error()));
    }
    std::vector<std::uint8_t> matches;
    for (const StringHandle handle : stringsOf(data)) {
        throwIfCancelled();
        matches.push_back(RE2::FullMatch(handle.view(), expression) ? 1 : 0);
    }
    return Tensor::of(data.shape(), matches).reinterpreted(DType::Bool);
}

Tensor changeCase(const Tensor& data, LetterCase letterCase) {
    if (letterCase == LetterCase::Unchanged) {
        return data;
    }
    const auto change = letterCase == LetterCase::Lower ? unicodeLowerCase : unicodeUpperCase;
    std::vector<std::string> words;
    for (const StringHandle handle : stringsOf(data)) {
        words.push_back(change(handle.view()));
    }
    return Tensor::fromStrings(data.shape(), words);
}

Tensor withoutWords(const Tensor& data, const Tensor& unwanted, bool caseSensitive) {
    const LetterCase folding = caseSensitive ? LetterCase::Unchanged : LetterCase::Lower;
    const Shape found = positionsAmong(changeCase(data, folding), changeCase(unwanted, folding));
    Shape kept = axisRange(0, data.size());
    std::erase_if(kept, [&](std::int64_t i) { return found[i] >= 0; });
    return pickAlong(data.reshaped({data.size()}), 0, kept);
}

Tensor countNgrams(const Tensor& data, const NgramOptions& options) {
    requireSameType(data, options.pool);
    const std::int64_t length = data.dim(-1);
    std::int64_t width = 0;
    for (const std::int64_t column : options.columns) {
        width = std::max(width, requireInRange(column, 0, largestParameter, "an n-gram's column") + 1);
    }
    const std::map<Shape, std::int64_t> columns = ngramColumns(options);
    const std::int64_t shortest = requireInRange(options.shortest, 1, largestParameter, "the shortest n-gram length");
    const std::int64_t longest = std::min(options.longest, std::ssize(options.starts));
    const std::int64_t widestStep = requireInRange(options.mostSkipped, 0, largestParameter, "the skip count") + 1;
    Tensor counts = Tensor::zeros(DType::F32, joined(subShape(data.shape(), 0, data.rank() - 1), {width}));
    const std::span<const std::int64_t> items = data.data<std::int64_t>();
    for (std::int64_t first = 0; first < data.size(); ++first) {
        throwIfCancelled();
        const std::int64_t row = first / length;
        for (std::int64_t step = 1; step <= std::min(widestStep, length); ++step) {
            Shape gram;
            for (std::int64_t at = first; at < (row + 1) * length && std::ssize(gram) < longest; at += step) {
                gram.push_back(items[at]);
                const auto found = columns.find(gram);
                if (found != columns.end() && std::ssize(gram) >= shortest && (step == 1 || gram.size() > 1)) {
                    ++counts.mutableData<float>()[row * width + found->second];
                }
            }
        }
    }
    return counts;
}

}  // namespace graphstep::kernels
