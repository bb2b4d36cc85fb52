#pragma once

#include <string>
#include <vector>

#include "core/formats/tensor_files.h"
#include "executors/inputs/feeds.h"

namespace graphstep {

/// Feeds every tensor of a .npz or .safetensors file by name, or a folder's input_N.pb files by position.
void feedAll(Feeds& feeds, const Model& model, const std::string& path);
/// Feeds one input from a file of one tensor, or from an archive that holds one of that name.
void feedOne(Feeds& feeds, const Model& model, const std::string& inputName, const std::string& path);
/// Feeds arrays that were read from `path`: by name, or by position if none is named after an input.
void feedArrays(Feeds& feeds, const Model& model, std::vector<NamedValue> values, const std::string& path);

}  // namespace graphstep
