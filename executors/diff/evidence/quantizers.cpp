#include "executors/diff/evidence/quantizers.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/graph/traits.h"
#include "core/graph/value_meaning.h"
#include "core/tensor/convert.h"
#include "executors/diff/pairing/line_up.h"
#include "executors/kernels/elementwise.h"

namespace graphstep::diff {
namespace {

bool startsAtZero(const Grid& grid) {
    return statistics(grid.lowest)->min >= 0;
}

/// In steps: how far the result lies from its source. None if the two cannot be compared.
std::optional<Statistics> gapOf(const Pass& pass, const Quantizer& quantizer, const Grid& range) {
    const Value source = pass.value(quantizer.source);
    const Value result = pass.real(quantizer.result);
    if (!source.isTensor() || !result.isTensor() || !isFloat(result.tensor().dtype()) ||
        source.tensor().shape() != result.tensor().shape()) {
        return std::nullopt;
    }
    const Tensor gap = kernels::subtract(convert(result.tensor(), DType::F32), clamped(source.tensor(), range));
    return statistics(kernels::divide(gap, range.step));
}

bool holds(const Region& region, NodeId node) {
    return std::ranges::binary_search(region.nodes, node);
}

/// Whether or not they only round.
std::vector<Quantizer> allQuantizers(const Pass& pass, const Region& region, ValueId root) {
    std::vector<Quantizer> all;
    for (const NodeId id : region.nodes) {
        const Node& node = pass.graph->nodes[id];
        const Family family = familyOf(node);
        const bool isQuantizer = family == Family::Quantize || family == Family::FakeQuantize;
        const std::optional<Grid> grid =
            isQuantizer && node.output(0) != noValue ? gridOf(pass.view(node)) : std::nullopt;
        if (!grid || pass.roles[node.input(0)] == Role::Stored) {
            continue;
        }
        Quantizer quantizer{node.input(0), node.output(0), {id}, *grid};
        std::vector<NodeId> readers = pass.graph->value(quantizer.result).consumers;
        std::erase_if(readers, [&](NodeId reader) { return !holds(region, reader); });
        if (quantizer.result != root && readers.size() == 1 &&
            familyOf(pass.graph->nodes[readers[0]]) == Family::Dequantize) {
            quantizer.nodes.push_back(readers[0]);
            quantizer.result = pass.graph->nodes[readers[0]].output(0);
        }
        all.push_back(std::move(quantizer));
    }
    return all;
}

/// Of a node that only moves codes, an operand under the same single scale that the region makes too.
ValueId roundedOperand(const Pass& pass, const Region& region, const Node& node) {
    const auto meaningOf = [&](ValueId id) {
        return id != noValue ? storedQuantizationOf(pass.graph->value(id)) : std::nullopt;
    };
    const std::optional<Quantization> result = meaningOf(node.output(0));
    const auto found = std::ranges::find_if(node.inputs, [&](ValueId id) {
        const std::optional<Quantization> operand = result && result->scale.size() == 1 ? meaningOf(id) : std::nullopt;
        return operand && areEqual(*operand, *result) && holds(region, pass.graph->value(id).producer);
    });
    return found != node.inputs.end() ? *found : noValue;
}

}  // namespace

std::vector<Quantizer> quantizersIn(const Pass& pass, const Region& region, ValueId root) {
    std::vector<Quantizer> all = allQuantizers(pass, region, root);
    std::erase_if(all, [&](const Quantizer& quantizer) {
        // A division in float16 moves the point at which it rounds.
        const double most = bitWidth(pass.dtype(quantizer.source)) > 16 ? 0.55 : 1;
        const std::optional<Statistics> gap = gapOf(pass, quantizer, quantizer.grid);
        return !gap || gap->absMax() > most;
    });
    return all;
}

bool hasShiftedQuantizer(const Pass& pass, const Region& region, ValueId root) {
    return std::ranges::any_of(allQuantizers(pass, region, root), [&](const Quantizer& quantizer) {
        const Grid& grid = quantizer.grid;
        const std::optional<Statistics> gap = gapOf(pass, quantizer, {grid.step, grid.inputLowest, grid.inputHighest});
        constexpr double halfStep = 0.55;
        return gap && std::abs(gap->mean) > halfStep && gap->deviation < halfStep;
    });
}

std::optional<Grid> gridBehind(const Pass& pass, const Region& region, ValueId id) {
    for (const Node* node = pass.producer(id); node != nullptr && holds(region, pass.graph->value(id).producer);
         node = pass.producer(id)) {
        const OperatorTraits traits = traitsOf(*node);
        if (traits.rounds == Rounding::Result && id == node->output(0)) {
            return gridOf(pass.view(*node));
        }
        if (traits.family != Family::Dequantize) {
            id = traits.movement != Movement::Computes ? roundedOperand(pass, region, *node) : noValue;
        } else {
            id = node->input(0);
        }
    }
    return std::nullopt;
}

Tensor clamped(const Tensor& values, const Grid& grid) {
    const Tensor above = kernels::binary(kernels::Binary::Max, convert(values, DType::F32), grid.lowest);
    return kernels::binary(kernels::Binary::Min, above, grid.highest);
}

Tensor snapped(const Tensor& values, const Grid& grid) {
    // A range of no width has one value and no step.
    const Tensor step = kernels::binary(kernels::Binary::Max, grid.step, Tensor::scalar(1e-37F));
    const Tensor steps = kernels::divide(kernels::subtract(clamped(values, grid), grid.lowest), step);
    return kernels::add(kernels::multiply(kernels::unary(kernels::Unary::RoundHalfEven, steps), step), grid.lowest);
}

Clipping clippingOf(const Tensor& values, const Grid& grid, bool sparesNegatives) {
    Tensor given = convert(values, DType::F32);
    if (sparesNegatives && startsAtZero(grid)) {
        given = kernels::unary(kernels::Unary::Relu, given);
    }
    const Grid reach{grid.step, kernels::subtract(grid.lowest, grid.step), kernels::add(grid.highest, grid.step)};
    const Difference cut = measure(given, clamped(given, reach));
    const Statistics stats = *statistics(given);
    return {.share = double(cut.unequal) / double(std::max<std::int64_t>(cut.count, 1)),
            .loss = cut.relative,
            .lowest = statistics(grid.lowest)->min,
            .highest = statistics(grid.highest)->max,
            .smallestValue = stats.min,
            .largestValue = stats.max};
}

Experiment::Hook bypassing(const Experiment& experiment, const std::vector<Quantizer>& quantizers) {
    struct Bypass {
        ValueId source;
        bool keepsFloor;
        Value value;
    };
    auto bypasses = std::make_shared<std::map<ValueId, Bypass>>();
    for (const Quantizer& quantizer : quantizers) {
        bypasses->emplace(experiment.idOf(quantizer.result),
                          Bypass{experiment.idOf(quantizer.source), startsAtZero(quantizer.grid)});
    }
    if (bypasses->empty()) {
        return {};
    }
    return [bypasses](const Step& step) {
        for (auto& [result, bypass] : *bypasses) {
            if (!step.isTopLevel) {
                break;
            }
            if (step.node.input(0) == bypass.source) {
                bypass.value = step.input(0);
            }
            if (step.node.output(0) == result && bypass.value.isTensor()) {
                const Tensor source = convert(bypass.value.tensor(), step.outputs[0].tensor().dtype());
                step.outputs[0] = bypass.keepsFloor ? kernels::unary(kernels::Unary::Relu, source) : source;
            }
        }
    };
}

}  // namespace graphstep::diff
