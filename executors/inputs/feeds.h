#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/graph/model.h"
#include "core/tensor/value.h"

namespace graphstep {

/// What the user gives a run. What they leave out is generated.
struct Feeds {
    /// By any name of an input. Elided weights, inputs that have a default and variables may be given too.
    std::map<std::string, Value> values;
    std::map<std::string, Shape> shapes;       ///< Of inputs to generate.
    std::map<std::string, std::int64_t> dims;  ///< Extents of symbolic dimensions, for inputs to generate.
    std::uint64_t seed = 0;
};

/// The shape that an input gets if it is generated: from `feeds`, then from fed inputs that share its symbols, then
/// from defaults.
[[nodiscard]] Shape generatedShape(const Model& model, const ValueInfo& input, const Feeds& feeds);

struct BoundInputs {
    std::map<const ValueInfo*, Value> values;
    std::vector<std::string> synthetic;                   ///< Names of the generated ones.
    std::vector<std::string> notes;                       ///< Conversions made and feeds ignored.
    std::map<std::string, Value, std::less<>> variables;  ///< Those that do not start at their initial values.
};

/// Checks the feeds and generates the rest. An input that cannot be used fails with the wanted and the given type.
[[nodiscard]] BoundInputs bindInputs(const Model& model, const Feeds& feeds);

}  // namespace graphstep
