#pragma once

#include <cstddef>

namespace graphstep {

/// Asks for large pages behind memory that is about to be filled, which takes a 500th of the page faults. Only a hint.
void preferLargePages(void* start, std::size_t bytes);

}  // namespace graphstep
