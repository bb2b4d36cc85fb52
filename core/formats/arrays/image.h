#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace graphstep::arrays {

/// Takes a picture row by row, so that a large one is never held whole.
class RowSink {
public:
    virtual ~RowSink() = default;

    virtual void begin(std::int64_t height, std::int64_t width) = 0;
    /// From the top down, with red, green and blue for each pixel.
    virtual void add(std::span<const std::uint8_t> row) = 0;
};

[[nodiscard]] bool isImage(std::string_view bytes);
/// Reads a PNG or a JPEG. Transparency is dropped. Honours a CancellationScope.
void decodeImage(std::string_view bytes, RowSink& sink);

}  // namespace graphstep::arrays
