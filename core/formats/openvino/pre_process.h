#pragma once

#include <pugixml.hpp>

#include "core/formats/openvino/bin_file.h"

namespace graphstep::openvinoformat {

/// The means that a <pre-process> subtracts from an input of this type: a number or a picture for each channel, in a
/// shape that broadcasts to the input. Null if it has none. Fails unless every channel has one, all of one kind.
[[nodiscard]] Weight::Pointer readMeans(pugi::xml_node preProcess, const TypeInfo& input, BinFile& bin);

}  // namespace graphstep::openvinoformat
