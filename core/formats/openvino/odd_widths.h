#pragma once

#include <string_view>

#include "core/formats/openvino/bin_file.h"

namespace graphstep::openvinoformat {

/// 3 for "u3" and 6 for "u6", whose elements do not divide a byte; 0 for any other type.
[[nodiscard]] int oddWidthOf(std::string_view type);

/// A constant of such a type, widened to U4 or U8. OpenVINO 2026.5 changed how they are packed, so this fails as
/// unsupported unless `metadata` says which version wrote the file.
[[nodiscard]] Weight::Pointer readOddWidth(BinFile& bin, int bits, const Shape& shape, std::int64_t offset,
                                           std::int64_t size, const Metadata& metadata);

}  // namespace graphstep::openvinoformat
