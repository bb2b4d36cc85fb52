#include "core/base/error.h"

#include <algorithm>

namespace graphstep {

Error::Error(ErrorKind kind, std::string message, std::string place)
    : kind_(kind),
      message_(std::move(message)),
      place_(std::move(place)),
      text_(place_.empty() ? message_ : place_ + ": " + message_) {
    std::ranges::replace(text_, '\0', '?');  // A name may hold one, and what() would end there.
}

Error Error::within(std::string_view outer) const {
    return {kind_, message_, place_.empty() ? std::string(outer) : std::string(outer) + ": " + place_};
}

std::string detail::formatText(std::string_view pattern, std::format_args arguments) {
    return std::vformat(pattern, arguments);
}

void detail::throwError(ErrorKind kind, std::string_view pattern, std::format_args arguments) {
    throw Error(kind, std::vformat(pattern, arguments));
}

}  // namespace graphstep
