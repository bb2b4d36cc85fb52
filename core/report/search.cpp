#include "core/report/search.h"

#include "core/base/error.h"

namespace graphstep {

std::string_view name(ProbeRecord::Outcome outcome) {
    switch (outcome) {
        case ProbeRecord::Outcome::Match:
            return "match";
        case ProbeRecord::Outcome::Diverge:
            return "diverge";
        case ProbeRecord::Outcome::Rounding:
            return "rounding";
        case ProbeRecord::Outcome::Invalid:
            return "invalid";
    }
    return {};
}

void failWithNoSample(const std::vector<SkippedSample>& skipped) {
    fail(ErrorKind::InvalidInput, "no sample can be used, of {}. The first is {}: {}", skipped.size(),
         skipped.front().name, skipped.front().reason);
}

}  // namespace graphstep
