#include "core/report/tensor_map.h"

#include <nlohmann/json.hpp>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"

namespace graphstep {

std::map<std::string, std::string> readTensorMap(const std::string& path) {
    try {
        const bool ignoresComments = true;
        return nlohmann::json::parse(parseFile(*InputFile::open(path), decodeText), nullptr, true, ignoresComments)
            .get<std::map<std::string, std::string>>();
    } catch (const nlohmann::json::exception& error) {
        const std::string_view what = error.what();
        fail(ErrorKind::InvalidFile, "{}: a map is a JSON object such as {{\"tensor of A\": \"tensor of B\"}}: {}",
             path, what.substr(what.find("] ") + 2));
    }
}

}  // namespace graphstep
