#include "core/base/limits.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::limits {

void requireNodeCount(std::size_t count) {
    if (count > nodes) {
        fail(ErrorKind::Limit, "the model has more than {} nodes, counting each body", groupedDigits(nodes));
    }
}

}  // namespace graphstep::limits
