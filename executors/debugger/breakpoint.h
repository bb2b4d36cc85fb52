#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graphstep {

struct Statistics;

/// A test on one figure of a tensor, such as "absmax > 65504".
struct Condition {
    enum class Figure : std::uint8_t { Min, Max, AbsMax, Mean, Deviation, NaN, Inf, Zeros };
    enum class Relation : std::uint8_t { Less, LessEqual, Equal, NotEqual, GreaterEqual, Greater };

    Figure figure = Figure::AbsMax;
    Relation relation = Relation::Greater;
    double threshold = 0;

    [[nodiscard]] bool holds(const Statistics& stats) const;
    bool operator==(const Condition&) const = default;
};

/// Stops before a matching node runs or, if it has a trigger or a condition, after one whose output meets it.
struct Breakpoint {
    enum class Trigger : std::uint8_t {
        None,
        NaN,  ///< The node makes a NaN: one that no earlier node passed to it.
        Inf,
    };

    std::string node;                       ///< Empty for any.
    std::string op;                         ///< Empty for any.
    std::optional<std::int64_t> iteration;  ///< Of the innermost loop, from 0.
    Trigger trigger = Trigger::None;
    std::optional<Condition> condition;
    bool enabled = true;

    [[nodiscard]] bool stopsAfter() const { return trigger != Trigger::None || condition.has_value(); }
    bool operator==(const Breakpoint&) const = default;
};

/// Reads "[NODE | op:TYPE | nan | inf] [if CLAUSE [and CLAUSE]]", where a clause is "iteration == N" or a condition
/// on min, max, absmax, mean, std, nan, inf or zeros. A node name in double quotes is taken literally.
[[nodiscard]] Breakpoint parseBreakpoint(std::string_view text);
/// Text that parseBreakpoint() reads back, `enabled` aside.
[[nodiscard]] std::string describe(const Breakpoint& breakpoint);

}  // namespace graphstep
