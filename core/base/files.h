#pragma once

#include <string>
#include <string_view>

#include "core/platform/open_files.h"  // IWYU pragma: export

namespace graphstep {

void writeFile(const std::string& path, std::string_view bytes);

[[nodiscard]] std::string fileName(const std::string& path);
/// The extension in lower case, with its dot.
[[nodiscard]] std::string fileExtension(const std::string& path);
/// The file that a model names relative to its own folder. A name or a link that leads out of the folder is
/// refused. If the model is itself a link, as in a model cache, links may lead to where that one does.
[[nodiscard]] std::string fileBeside(const std::string& modelPath, const std::string& relativeName);
/// The path of another of the product's programs, which all share a folder.
[[nodiscard]] std::string siblingProgram(const std::string& name);

}  // namespace graphstep
