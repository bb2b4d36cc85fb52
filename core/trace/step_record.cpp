#include "core/trace/step_record.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

std::string describe(const std::vector<FrameRecord>& frames) {
    std::vector<std::string> levels;
    for (const FrameRecord& frame : frames) {
        levels.push_back(frame.iteration ? text("{} (iteration {})", frame.node, *frame.iteration)
                                         : text("{} ({})", frame.node, frame.body));
    }
    return join(levels, " > ");
}

}  // namespace graphstep
