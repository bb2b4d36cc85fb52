#include "core/formats/pytorch/value_table.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/json_integers.h"
#include "core/base/limits.h"
#include "core/formats/pytorch/element_types.h"
#include "core/formats/pytorch/size_expression.h"
#include "core/graph/graph_builder.h"

namespace graphstep::pytorchformat {
namespace {

constexpr std::pair<const char*, DType> numberTables[] = {
    {"sym_int_values", DType::I64}, {"sym_float_values", DType::F64}, {"sym_bool_values", DType::Bool}};

SizeExpression expressionIn(const Json& size) {
    return parseSizeExpression(textIn(member(size, "expr_str")));
}

bool lacksHint(const Json& size) {
    const auto [tag, value] = tagged(size);
    return tag != "as_int" && optionalMember(value, "hint").is_null();
}

/// A size that depends on data has no hint, and then none is used, so that sizes and strides stay consistent.
Shape examplesIn(const Json& sizes, bool usesHints) {
    Shape examples;
    for (const Json& size : sizes) {
        const auto [tag, value] = tagged(size);
        if (tag == "as_int" || usesHints) {
            examples.push_back(integerIn(tag == "as_int" ? value : tagged(member(value, "hint")).value));
        } else {
            const double example = expressionIn(value).example;
            examples.push_back(std::abs(example) < 0x1p62 ? std::int64_t(example) : 0);
        }
    }
    return examples;
}

}  // namespace

MemoryLayout layoutIn(const Json& meta) {
    const Json& sizes = listIn(member(meta, "sizes"));
    const Json& strides = listIn(member(meta, "strides"));
    if (std::ssize(sizes) > limits::rank) {
        fail(ErrorKind::Limit, "it has rank {}, and the limit is {}", sizes.size(), limits::rank);
    }
    const bool usesHints =
        std::none_of(sizes.begin(), sizes.end(), lacksHint) && std::none_of(strides.begin(), strides.end(), lacksHint);
    MemoryLayout layout{.dtype = typeWithCode(integerIn(member(meta, "dtype"))),
                        .device = textIn(member(member(meta, "device"), "type")),
                        .shape = examplesIn(sizes, usesHints),
                        .strides = examplesIn(strides, usesHints)};
    layout.strides.resize(layout.shape.size());
    return layout;
}

TypeInfo ValueTable::typeOf(const Json& meta) const {
    TypeInfo type{.dtype = typeWithCode(integerIn(member(meta, "dtype"))), .dims = std::vector<Dimension>()};
    for (const Json& size : member(meta, "sizes")) {
        const auto [tag, value] = tagged(size);
        if (tag == "as_int") {
            type.dims->push_back({.extent = std::max<std::int64_t>(integerIn(value), -1)});
            continue;
        }
        Dimension& dimension = type.dims->emplace_back(Dimension{.symbol = expressionIn(value).text});
        const Json& range = optionalMember(ranges_, dimension.symbol);
        // PyTorch assumes 2 or more while it traces, and takes 0 and 1 all the same.
        if (const Json& lowest = optionalMember(range, "min_val");
            lowest.is_number_integer() && integerIn(lowest) > 2) {
            dimension.lowest = integerIn(lowest);
        }
        if (const Json& highest = optionalMember(range, "max_val");
            highest.is_number_integer() && integerIn(highest) >= 0 && integerIn(highest) < INT32_MAX) {
            dimension.highest = integerIn(highest);
        }
    }
    return type;
}

bool ValueTable::declares(const std::string& name) const {
    return optionalMember(json_, "tensor_values").contains(name) ||
           std::ranges::any_of(numberTables,
                               [&](const auto& table) { return optionalMember(json_, table.first).contains(name); });
}

ValueId ValueTable::named(const std::string& name) {
    const auto [entry, isNew] = ids_.try_emplace(name, ValueId(graph_.values.size()));
    if (!isNew) {
        return entry->second;
    }
    const ValueId id = addValue(graph_, name);
    for (const auto& [table, type] : numberTables) {
        if (optionalMember(json_, table).contains(name)) {
            graph_.values[id].declared = TypeInfo::of(type, {});
        }
    }
    if (const Json& meta = optionalMember(optionalMember(json_, "tensor_values"), name); !meta.is_null()) {
        try {
            layouts_[id] = layoutIn(meta);
            graph_.values[id].declared = typeOf(meta);
        } catch (const Error& error) {
            throw error.within(text("tensor '{}'", name));
        }
    }
    return id;
}

}  // namespace graphstep::pytorchformat
