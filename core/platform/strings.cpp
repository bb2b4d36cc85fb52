#include "core/platform/strings.h"

#include <fnmatch.h>
#include <iconv.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwctype>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {
namespace {

/// While it lives, this thread converts and classifies characters as Unicode, whatever the user's locale.
class UnicodeScope {
public:
    UnicodeScope() {
        static const auto unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        outer_ = uselocale(unicode);
    }
    UnicodeScope(const UnicodeScope&) = delete;
    UnicodeScope& operator=(const UnicodeScope&) = delete;
    ~UnicodeScope() { uselocale(outer_); }

private:
    locale_t outer_;
};

std::string withEachCharacter(std::string_view word, std::wint_t (*change)(std::wint_t)) {
    const UnicodeScope scope;
    std::wstring characters(word.size(), 0);
    const std::size_t count = std::mbstowcs(characters.data(), std::string(word).c_str(), characters.size());
    if (count > characters.size() || word.find('\0') != std::string_view::npos) {
        fail(ErrorKind::InvalidValue, "a string must be UTF-8 without NUL; found '{}'", printable(word));
    }
    characters.resize(count);
    for (wchar_t& character : characters) {
        character = wchar_t(change(character));
    }
    std::string changed(characters.size() * MB_CUR_MAX, '\0');
    changed.resize(std::wcstombs(changed.data(), characters.c_str(), changed.size()));
    return changed;
}

}  // namespace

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

std::string unicodeLowerCase(std::string_view word) {
    return withEachCharacter(word, std::towlower);
}

std::string unicodeUpperCase(std::string_view word) {
    return withEachCharacter(word, std::towupper);
}

bool passesFilter(const std::vector<std::string>& patterns, const std::string& name) {
    return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
               return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
           });
}

}  // namespace graphstep
