#include "core/base/encoding.h"

#include <iconv.h>

#include "core/base/error.h"

namespace graphstep {

std::string recode(std::string_view bytes, const char* from, const char* to) {
    std::string result(bytes.size() * 4, '\0');
    char* input = const_cast<char*>(bytes.data());
    char* output = result.data();
    std::size_t inputLeft = bytes.size();
    std::size_t outputLeft = result.size();
    iconv_t converter = iconv_open(to, from);
    iconv(converter, &input, &inputLeft, &output, &outputLeft);
    iconv_close(converter);
    if (inputLeft > 0) {
        fail(ErrorKind::InvalidFile, "the text is not valid {} at byte {}", from, bytes.size() - inputLeft);
    }
    result.resize(result.size() - outputLeft);
    return result;
}

std::string decodeText(std::string_view bytes) {
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        return recode(bytes, "UTF-16", "UTF-8");
    }
    return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

}  // namespace graphstep
