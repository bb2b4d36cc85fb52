#include "core/trace/tensor_keys.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

std::string qualifiedKey(const std::string& name, const std::vector<FrameRecord>& frames) {
    std::string key = name;
    for (const FrameRecord& frame : frames) {
        key += frame.iteration ? text("@{}[{}]", frame.node, *frame.iteration) : "@" + frame.node;
    }
    return key;
}

std::string saveTensor(arrays::NpzWriter& archive, const std::string& name, const std::vector<FrameRecord>& frames,
                       const Value& value) {
    const bool inLoop =
        std::ranges::any_of(frames, [](const FrameRecord& frame) { return frame.iteration.has_value(); });
    const std::string stem = printable(inLoop || archive.contains(printable(name)) ? qualifiedKey(name, frames) : name);
    std::string key = stem;
    for (int copy = 2; archive.contains(key); ++copy) {
        key = text("{}#{}", stem, copy);
    }
    archive.add(key, value);
    return key;
}

}  // namespace graphstep
