#include "executors/diff/rounding_noise.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "executors/debugger/machine.h"
#include "executors/kernels/generate.h"

namespace graphstep::compare {
namespace {

constexpr int trials = 3;

/// Each element moves by up to half the spacing of `type` at its size. Whole numbers are exponents, counts and
/// masks, and round exactly.
Value disturbed(const Value& value, DType type, std::uint64_t seed) {
    if (!value.isTensor() || !isFloat(value.tensor().dtype())) {
        return value;
    }
    const Tensor& tensor = value.tensor();
    // Float32 is given a few spacings, for sums taken in another order and for approximations of exp.
    const double spacing = bitWidth(type) > 16 ? 8 * epsilon(DType::F32) : epsilon(type);
    const double smallestSpacing = type == DType::F16 ? 0x1p-24 : 0;
    Tensor result = kernels::randomUniform(tensor.shape(), seed);
    const Tensor wide = convert(tensor, DType::F64);
    const std::span<double> elements = result.mutableData<double>();
    std::ranges::transform(wide.data<double>(), elements, elements.begin(), [&](double x, double uniform) {
        return x == std::trunc(x)
                   ? x
                   : x + std::copysign(std::min(std::abs(x), std::max(std::abs(x) * spacing, smallestSpacing)), x) *
                             (uniform - 0.5);
    });
    return convert(result, tensor.dtype());
}

Value runDisturbed(const Experiment& experiment, const Precision& precision, std::uint64_t seed) {
    const Graph& graph = experiment.cut.graph;
    const DType weightType =
        epsilon(precision.weights) > epsilon(precision.activations) ? precision.weights : precision.activations;
    std::map<const ValueInfo*, Value> given;
    for (const auto& [id, value] : experiment.given) {
        given[&graph.value(id)] =
            disturbed(value, experiment.weights.contains(id) ? weightType : precision.activations, ++seed);
    }
    TensorCache cache(std::nullopt);
    Machine machine(graph, given, cache, 0);
    while (!machine.isFinished()) {
        throwIfCancelled();
        const Event event = machine.step();
        for (const SlotPointer& slot : event.isStep() ? event.outputs : Slots()) {
            if (slot && slot->step >= 0 && event.position.isNodeStart) {
                slot->value = disturbed(slot->value, precision.activations, ++seed);
            }
        }
    }
    return cache.get(machine.results()).front();
}

}  // namespace

Difference roundingNoise(const Experiment& experiment, const Precision& precision) {
    const Value plain = experiment.run();
    Difference largest;
    for (std::uint64_t trial = 0; trial < trials && !plain.isAbsent(); ++trial) {
        try {
            const Difference noise = measure(plain, runDisturbed(experiment, precision, trial << 32));
            if (std::isfinite(noise.relative)) {
                largest.relative = std::max(largest.relative, noise.relative);
                largest.worstRelative = std::max(largest.worstRelative, noise.worstRelative);
            }
        } catch (const Error& error) {
            // A disturbed scale can change a shape; such a trial says nothing.
            if (error.kind() == ErrorKind::Cancelled) {
                throw;
            }
        }
    }
    return largest;
}

}  // namespace graphstep::compare
