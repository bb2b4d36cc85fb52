#include "core/base/encoding.h"

#include "core/platform/strings.h"

namespace graphstep {

bool isUtf16(std::string_view bytes) {
    return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

std::string decodeText(std::string_view bytes) {
    if (isUtf16(bytes)) {
        return recode(bytes, "UTF-16", "UTF-8");
    }
    return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

}  // namespace graphstep
