#include "executors/diff/precision.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/graph/traits.h"
#include "core/report/difference.h"
#include "core/tensor/convert.h"

namespace graphstep::compare {
namespace {

double localTolerance(DType type) {
    if (isInteger(type) || bitWidth(type) <= 8) {
        return bitWidth(type) < 8 ? 0.3 : 0.15;
    }
    // Float32 leaves room for another order of summation and another approximation of exp or erf.
    return std::max(1e-4, 2 * epsilon(type));
}

DType coarser(DType a, DType b) {
    return localTolerance(b) > localTolerance(a) ? b : a;
}

/// The coarsest type among the weights from which a value that is not Data is computed.
DType storedType(const Pass& pass, ValueId root) {
    DType type = DType::F32;
    std::set<ValueId> seen{root};
    for (std::vector<ValueId> waiting{root}; !waiting.empty() && seen.size() < 64;) {
        const ValueInfo& info = pass.graph->value(waiting.back());
        const Node* node = pass.producer(waiting.back());
        waiting.pop_back();
        // Wide integers are shapes and indices, and single ones zero points, not weights that have been rounded.
        if (info.weight &&
            (isFloat(info.weight->dtype()) ||
             (isInteger(info.weight->dtype()) && bitWidth(info.weight->dtype()) <= 8 && info.weight->size() > 1))) {
            type = coarser(type, info.weight->dtype());
        }
        if (node == nullptr) {
            continue;
        }
        if (info.widenedFrom != DType::Unknown) {
            type = coarser(type, info.widenedFrom);
        }
        type = isQuantizing(*node) ? coarser(type, DType::I8) : type;
        std::ranges::copy_if(node->dependencies(), std::back_inserter(waiting), [&](ValueId id) {
            return (pass.roles.empty() || pass.roles[id] != Role::Data) && seen.insert(id).second;
        });
    }
    return type;
}

void absorbNode(const Pass& pass, const Node& node, Precision& precision) {
    if (isQuantizing(node)) {
        precision.activations = coarser(precision.activations, DType::I8);
    } else if (const OperatorTraits traits = traitsOf(node); traits.packedBits > 0 && traits.family == Family::MatMul) {
        precision.weights = coarser(precision.weights, DType::I4);
    }
    for (const Body& body : node.bodies) {
        const Pass inner{.recording = pass.recording, .graph = body.graph.get()};
        for (ValueId id = 0; id < std::ssize(body.graph->values); ++id) {
            const ValueInfo& info = body.graph->value(id);
            precision.weights = info.weight ? coarser(precision.weights, storedType(inner, id)) : precision.weights;
            if (!info.weight && isFloat(info.type().dtype)) {
                precision.activations = coarser(precision.activations, info.type().dtype);
            }
        }
        std::ranges::for_each(body.graph->nodes, [&](const Node& each) { absorbNode(inner, each, precision); });
    }
}

/// Runtimes that compute in 16 bits often widen what they dump; then every element still fits the narrow type.
Precision ofDump(const Value& value, const Value& reference) {
    if (!value.isTensor() || !isFloat(value.tensor().dtype())) {
        return {};
    }
    const auto fits = [](const Value& whole, DType type) {
        const Tensor& tensor = whole.tensor();
        const std::int64_t count = std::min<std::int64_t>(tensor.size(), 64);
        const Tensor head =
            Tensor::fromBytes(tensor.dtype(), {count}, {tensor.bytes(), count * elementSize(tensor.dtype())});
        return measure(head, convert(head, type)).unequal == 0 && measure(tensor, convert(tensor, type)).unequal == 0;
    };
    for (const DType type : {DType::BF16, DType::F16}) {
        if (reference.isTensor() && isFloat(reference.tensor().dtype()) && fits(value, type) &&
            !fits(reference, type)) {
            return {.activations = type};
        }
    }
    return {.activations = coarser(DType::F32, value.tensor().dtype())};
}

}  // namespace

bool Precision::isQuantized() const {
    return bothQuantized || bitWidth(activations) <= 8 || bitWidth(weights) <= 8;
}

double Precision::tolerance() const {
    // Activations are rounded after every node of a region, and weights only once.
    const double factor = bitWidth(activations) == 16 ? 2 : 1;
    return std::max({localTolerance(activations) * factor, localTolerance(weights), bothQuantized ? 4e-3 : 0});
}

bool Precision::explains(const Difference& difference, double limit) const {
    // Two quantisers round a few ties apart, each by one step.
    const bool isTies = bothQuantized && difference.moved <= std::max<std::int64_t>(1, difference.count / 10) &&
                        std::max(difference.relative, difference.worstRelative) <= 0.1;
    // One wrong element is lost in the norm of a large tensor. Quantisation clips outliers on purpose.
    return isTies || (difference.relative <= limit && (isQuantized() || difference.worstRelative <= 4 * limit));
}

double Precision::driftTolerance() const {
    return isQuantized() ? std::max(0.3, 1.5 * tolerance()) : std::min(0.2, 20 * tolerance());
}

std::string Precision::label() const {
    const DType type = coarser(activations, weights);
    const std::string word = isInteger(type) ? text("int{}", bitWidth(type)) : std::string(name(type));
    return bothQuantized ? "int8" : localTolerance(weights) > localTolerance(activations) ? word + " weights" : word;
}

void Precision::absorb(const Precision& other) {
    activations = coarser(activations, other.activations);
    weights = coarser(weights, other.weights);
    bothQuantized |= other.bothQuantized;
}

Precision precisionOf(const Pass& pass, const Region& region) {
    Precision precision;
    for (const NodeId id : region.nodes) {
        const Node& node = pass.graph->nodes[id];
        absorbNode(pass, node, precision);
        for (const ValueId output : node.outputs) {
            if (const auto summary = output != noValue ? pass.summary(output) : nullptr;
                summary && isFloat(summary->dtype)) {
                precision.activations = coarser(precision.activations, summary->dtype);
            }
        }
    }
    for (const ValueId id : region.stored) {
        precision.weights = coarser(precision.weights, storedType(pass, id));
    }
    // A position embedding is a weight that is cut to the length of the input.
    for (const ValueId id : region.sized) {
        if (const auto summary = pass.summary(id); summary && isFloat(summary->dtype)) {
            precision.weights = coarser(precision.weights, storedType(pass, id));
        }
    }
    return precision;
}

Precision precisionOf(const Pass& a, const Region& regionA, const Pass& b, const Region& regionB, ValueId resultB) {
    Precision first = precisionOf(a, regionA);
    if (b.isDump) {
        // The dump comes from the same model, so its weights are A's.
        Precision precision = ofDump(b.value(resultB), a.value(resultB));
        precision.bothQuantized = isInteger(first.activations);
        precision.absorb({.activations = precision.bothQuantized ? DType::F32 : first.activations});
        return precision;
    }
    Precision second = precisionOf(b, regionB);
    if (isInteger(first.activations) && isInteger(second.activations)) {
        first = second = {.bothQuantized = true};
    } else if (isInteger(first.weights) && isInteger(second.weights) &&
               bitWidth(first.weights) == bitWidth(second.weights)) {
        // The integers are the same on both sides, though their scales may have been compressed.
        first.weights = second.weights = DType::F16;
    }
    first.absorb(second);
    return first;
}

}  // namespace graphstep::compare
