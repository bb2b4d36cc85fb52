#pragma once

#include <cstddef>
#include <cstdint>

/// Sizes past which graphstep refuses at once. Each is far above real use; docs/limits.md lists them.
namespace graphstep::limits {

inline constexpr std::int64_t rank = 32;
inline constexpr int bodyNesting = 30;
inline constexpr std::size_t nodes = 2'000'000;
inline constexpr std::int64_t tensorBytes = std::int64_t{1} << 34;
/// An archive may expand to `archiveBytes` more than `archiveRatio` times its own size.
inline constexpr std::int64_t archiveBytes = std::int64_t{1} << 30;
inline constexpr std::int64_t archiveRatio = 100;

/// A reader that can count its nodes calls this before it builds them.
void requireNodeCount(std::size_t count);

}  // namespace graphstep::limits
