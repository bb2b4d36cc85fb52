#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace graphstep {

/// Room for a tensor's elements, aligned for any vector instruction. Null if memory has run out.
[[nodiscard]] std::shared_ptr<std::byte> allocateElements(std::int64_t bytes);

}  // namespace graphstep
