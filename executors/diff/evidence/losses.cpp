// How a RegionTest splits the local error of a sound region by its causes.
#include <algorithm>
#include <cmath>

#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/region_test.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/elementwise.h"

namespace graphstep::diff {
namespace {

double medianMagnitude(const Tensor& tensor) {
    std::vector<float> sizes = toVector<float>(tensor);
    std::erase_if(sizes, [](float x) { return x == 0 || !std::isfinite(x); });
    std::ranges::for_each(sizes, [](float& x) { x = std::abs(x); });
    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    return sizes.empty() ? 0 : *middle;
}

}  // namespace

std::optional<RegionTest::Saturation> RegionTest::saturation() const {
    const std::optional<Saturation> ofB = saturationIn(b_);
    // An engine runs A's own bias, so that explains no difference.
    return ofB || b_.pass->origin == Origin::Engine ? ofB : saturationIn(a_);
}

std::optional<RegionTest::Saturation> RegionTest::saturationIn(const Side& side) const {
    const Pass& pass = *side.pass;
    if (!isNumeric(expected_) || !isNumeric(actual_) || expected_.tensor().shape() != actual_.tensor().shape()) {
        return std::nullopt;
    }
    const Tensor& result = expected_.tensor();
    for (ValueId id : pass.weightsOf(side.region)) {
        const Node* maker = pass.producer(id);
        const bool isDequantized = maker != nullptr && familyOf(*maker) == Family::Dequantize;
        id = isDequantized ? maker->input(0) : id;
        const bool isBias = pass.dtype(id) == DType::I32 && precision_.coarseness() == Coarseness::Quantized;
        const Value bias = isBias ? pass.value(id) : Value();
        if (!bias.isTensor() || bias.tensor().rank() != 1 || result.rank() < 2) {
            continue;
        }
        const Tensor sizes = kernels::unary(kernels::Unary::Abs, convert(bias.tensor(), DType::F64));
        const Tensor limit = Tensor::scalar(policy::saturatedShare * double(highestInteger(DType::I32)));
        const Tensor channels = kernels::compare(kernels::Comparison::Greater, sizes, limit);
        const std::int64_t axis = result.dim(1) == channels.size() && result.rank() != 3 ? 1 : result.rank() - 1;
        if (statistics(channels)->max > 0 && result.dim(axis) == channels.size()) {
            Shape shape(result.rank(), 1);
            shape[axis] = channels.size();
            return Saturation{&side, id, channels.reshaped(shape)};
        }
    }
    return std::nullopt;
}

std::optional<Reading> RegionTest::readWithoutSaturatedChannels() {
    const std::optional<Saturation> saturated = saturation();
    if (!saturated) {
        return std::nullopt;
    }
    return completed(reader_->read(kernels::select(saturated->channels, convert(expected_.tensor(), DType::F64),
                                                   convert(actual_.tensor(), DType::F64))));
}

std::vector<Clipping> RegionTest::clippings() const {
    std::vector<Clipping> all;
    const auto add = [&](const Clipping& clipping, bool mayBeMask) {
        // A mask is as good at the bottom of a range as at minus infinity.
        if (!mayBeMask || clipping.smallestValue > policy::maskLevel) {
            all.push_back(clipping);
        }
    };
    if (b_.grid && isNumeric(unclamped_) && !measure(expected_, actual_).sizesDiffer) {
        add(clippingOf(unclamped_.tensor(), *b_.grid, false), a_.pass->masks[link_.a]);
    }
    for (const auto* quantizers : {&b_.entrances, &b_.inner}) {
        for (const Quantizer& quantizer : *quantizers) {
            add(clippingOf(b_.pass->value(quantizer.source).tensor(), quantizer.grid, quantizers == &b_.inner),
                b_.pass->masks[quantizer.source]);
        }
    }
    return all;
}

std::vector<Loss> RegionTest::losses() const {
    const Pass& b = *b_.pass;
    const auto floats = [](const Value& value) { return convert(value.tensor(), DType::F32); };
    const auto onHybrid = [&](ValueId except) {
        return Experiment::on(*a_.pass, a_.region.nodes, {&link_.a, 1},
                              [&](ValueId id) { return id == except ? inputOfA(id, {}) : alignment_.hybrid(id); })
            .run();
    };
    const Value plain = onHybrid(noValue);
    const Value given = alignment_.linedUp(link_);
    if (!isNumeric(plain) || !isNumeric(given) || plain.tensor().shape() != given.tensor().shape()) {
        return {};
    }
    const auto lossAt = [&](Loss::Kind kind, const std::vector<NodeId>& nodes, const Tensor& source, const Grid& grid,
                            ValueId named, Tensor error) {
        return Loss{kind,
                    b.nodesOf({.nodes = nodes}),
                    std::move(error),
                    clippingOf(source, grid, kind == Loss::Kind::Inside),
                    statistics(grid.step)->max,
                    medianMagnitude(source),
                    b.label(named)};
    };
    std::vector<Loss> all;
    for (const Quantizer& entrance : b_.entrances) {
        if (const Value result = onHybrid(alignment_.linkOfB(entrance.source)->a);
            isNumeric(result) && result.tensor().shape() == plain.tensor().shape()) {
            all.push_back(lossAt(Loss::Kind::Entrance, entrance.nodes, b.value(entrance.source).tensor(), entrance.grid,
                                 entrance.source, kernels::subtract(floats(result), floats(plain))));
        }
    }
    if (b_.grid && isNumeric(unclamped_) && unclamped_.tensor().shape() == plain.tensor().shape()) {
        std::vector<NodeId> nodes = b_.exit ? b_.exit->nodes : b_.nodes;
        std::erase_if(nodes,
                      [&](NodeId id) { return !b_.exit && traitsOf(b.graph->nodes[id]).rounds != Rounding::Result; });
        all.push_back(lossAt(Loss::Kind::Exit, nodes, unclamped_.tensor(), *b_.grid, b_.root,
                             kernels::subtract(snapped(unclamped_.tensor(), *b_.grid), floats(unclamped_))));
    }
    if (const std::optional<Saturation> saturated = saturation()) {
        const Tensor error = kernels::subtract(floats(actual_), floats(expected_));
        const Pass& owner = *saturated->side->pass;
        std::vector<NodeId> nodes = owner.graph->value(saturated->bias).consumers;
        std::ranges::copy_if(saturated->side->nodes, std::back_inserter(nodes), [&](NodeId id) {
            return traitsOf(owner.graph->nodes[id]).weightInput >= 0 && std::ranges::count(nodes, id) == 0;
        });
        const Statistics marked = *statistics(saturated->channels);
        all.push_back(
            {.kind = Loss::Kind::SaturatedBias,
             .nodes = b.hasOwnGraph() && &owner != &b ? b.nodesOf(b_.region) : owner.nodesOf({.nodes = nodes}),
             .error = kernels::select(saturated->channels, error, Tensor::scalar(0.0F)),
             .tensor = owner.label(saturated->bias),
             .channels = marked.count - marked.zeros});
    }
    Tensor rest = kernels::subtract(floats(given), floats(plain));
    std::ranges::for_each(all, [&](const Loss& loss) { rest = kernels::subtract(rest, loss.error); });
    if (!b_.inner.empty() && isNumeric(actual_)) {
        // What the inner quantisers add together goes to the one that clips most, or else to the first.
        const Quantizer& worst = *std::ranges::max_element(b_.inner, {}, [&](const Quantizer& quantizer) {
            return clippingOf(b.value(quantizer.source).tensor(), quantizer.grid, true).loss;
        });
        const Tensor error =
            kernels::subtract(floats(inRange(inRealForm(b_, b.value(b_.root)), false)), floats(actual_));
        all.push_back(
            lossAt(Loss::Kind::Inside, worst.nodes, b.value(worst.source).tensor(), worst.grid, worst.source, error));
        rest = kernels::subtract(rest, error);
    }
    all.push_back({Loss::Kind::Inside, b.nodesOf({.nodes = b_.nodes}), rest});
    return all;
}

}  // namespace graphstep::diff
