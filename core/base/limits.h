#pragma once

#include <cstddef>
#include <cstdint>

/// Sizes past which graphstep refuses at once. Each is far above real use; docs/formats.md lists them.
namespace graphstep::limits {

inline constexpr std::int64_t rank = 32;
inline constexpr int bodyNesting = 30;
inline constexpr std::size_t nodes = 2'000'000;
inline constexpr std::int64_t tensorBytes = std::int64_t{1} << 34;

}  // namespace graphstep::limits
