#pragma once

#include <cstdint>
#include <map>
#include <set>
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
/// from defaults. Takes time in proportion to all inputs.
[[nodiscard]] Shape generatedShape(const Model& model, const ValueInfo& input, const Feeds& feeds);

/// generatedShape() for many inputs. The feeds must outlive it.
class GeneratedShapes {
public:
    GeneratedShapes(const Model& model, const Feeds& feeds);

    [[nodiscard]] Shape of(const ValueInfo& input) const;
    /// Takes note of a shape that has been added to the feeds since.
    void note(const ValueInfo& input, const Shape& shape);

private:
    const Feeds& feeds_;
    std::map<std::string, std::int64_t> extents_;  ///< Of symbols.
    std::set<std::string> settled_;                ///< Those whose extent is more than a default.
};

struct BoundInputs {
    std::map<const ValueInfo*, Value> values;
    std::vector<std::string> synthetic;                   ///< Names of the generated ones.
    std::vector<std::string> notes;                       ///< Conversions made and feeds ignored.
    std::map<std::string, Value, std::less<>> variables;  ///< Those that do not start at their initial values.
};

/// Checks the feeds and generates the rest. An input that cannot be used fails with the wanted and the given type.
[[nodiscard]] BoundInputs bindInputs(const Model& model, const Feeds& feeds);

}  // namespace graphstep
