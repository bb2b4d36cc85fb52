#pragma once

#include <exception>
#include <format>
#include <string>
#include <string_view>

namespace graphstep {

enum class ErrorKind {
    Io,            ///< A file cannot be read or written.
    InvalidFile,   ///< A file's content is malformed.
    InvalidInput,  ///< What the user fed or asked for cannot be used.
    InvalidValue,  ///< An operator got a wrong type, shape, attribute or index.
    Unsupported,   ///< Valid, but beyond what graphstep implements.
    Limit,         ///< Past a limit in limits.h.
    Cancelled,     ///< The user stopped the work.
};

/// The one exception type of the product.
class Error : public std::exception {
public:
    Error(ErrorKind kind, std::string message, std::string place = {});

    [[nodiscard]] ErrorKind kind() const { return kind_; }
    [[nodiscard]] const std::string& message() const { return message_; }
    [[nodiscard]] const std::string& place() const { return place_; }
    /// "place: message".
    [[nodiscard]] const char* what() const noexcept override { return text_.c_str(); }
    /// The same error with `outer` (a file, a node) put before its place.
    [[nodiscard]] Error within(std::string_view outer) const;

private:
    ErrorKind kind_;
    std::string message_;
    std::string place_;
    std::string text_;
};

namespace detail {
[[nodiscard]] std::string formatText(std::string_view pattern, std::format_args arguments);
[[noreturn]] void throwError(ErrorKind kind, std::string_view pattern, std::format_args arguments);
}  // namespace detail

/// std::format with its machinery compiled once, which saves seconds in each file that formats.
template <typename... Args>
[[nodiscard]] std::string text(std::format_string<const Args&...> pattern, const Args&... arguments) {
    return detail::formatText(pattern.get(), std::make_format_args(arguments...));
}

/// Throws an Error. The message gives the value found and the values allowed; callers higher up add the place.
template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, std::format_string<const Args&...> pattern, const Args&... arguments) {
    detail::throwError(kind, pattern.get(), std::make_format_args(arguments...));
}

}  // namespace graphstep
