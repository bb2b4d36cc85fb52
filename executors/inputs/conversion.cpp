#include "executors/inputs/conversion.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/tensor/convert.h"
#include "core/tensor/summary.h"

namespace graphstep {
namespace {

bool isWhole(DType type) {
    return isInteger(type) || type == DType::Bool;
}

/// The position of the first integer that `converted` has changed.
std::optional<std::int64_t> firstChanged(const Tensor& given, const Tensor& converted) {
    const Tensor before = convert(given, DType::I64);
    const Tensor after = convert(converted, DType::I64);
    // Between i64 and u64 the bits survive even when the value does not.
    const bool signMatters = (given.dtype() == DType::U64) != (converted.dtype() == DType::U64);
    for (std::int64_t i = 0; i < given.size(); ++i) {
        const std::int64_t value = before.data<std::int64_t>()[i];
        if (value != after.data<std::int64_t>()[i] || (signMatters && value < 0)) {
            return i;
        }
    }
    return std::nullopt;
}

}  // namespace

Tensor conform(const Tensor& given, const TypeInfo& wanted, const std::string& subject) {
    const auto refuse = [&](const std::string& reason) {
        fail(ErrorKind::InvalidInput, "{} wants {}, but is given {}{}", subject, describe(wanted), describe(given),
             reason);
    };
    if (!wanted.admits(given.shape())) {
        refuse("");
    }
    const DType from = given.dtype();
    const DType to = wanted.dtype;
    if (to == DType::Unknown || to == from) {
        return given;
    }
    if (!(isFloat(from) && isFloat(to)) && !(isWhole(from) && isWhole(to)) && !(isComplex(from) && isComplex(to))) {
        refuse("; floats, integers and strings are not converted to one another");
    }
    Tensor converted = convert(given, to);
    if (isWhole(to)) {
        if (const std::optional<std::int64_t> at = firstChanged(given, converted)) {
            refuse(text(", whose value {} at {} does not fit", elementText(given, *at),
                        describe(unravel(*at, given.shape()))));
        }
    } else if (const Statistics before = *statistics(given), after = *statistics(converted);
               after.nan + after.inf > before.nan + before.inf) {
        refuse(text(", whose values reach {:g} and do not fit", before.absMax()));
    }
    return converted;
}

Values conformOutputs(const Graph& graph, const Node& node, Values outputs) {
    outputs.resize(node.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (node.outputs[i] == noValue) {
            continue;
        }
        const ValueInfo& info = graph.value(node.outputs[i]);
        if (outputs[i].isAbsent()) {
            fail(ErrorKind::InvalidInput, "no value is given for '{}', an output of {}", info.name(), node.name);
        }
        if (outputs[i].isTensor()) {
            outputs[i] = conform(outputs[i].tensor(), info.type(), "the output '" + info.name() + "'");
        }
    }
    return outputs;
}

}  // namespace graphstep
