#pragma once

#include <string>
#include <vector>

namespace graphstep {

/// Where the dynamic loader looks for a library, in order.
[[nodiscard]] std::vector<std::string> loaderFolders();

/// A library loaded at run time. It is never closed, since it may leave threads running. Throws std::runtime_error.
class SharedLibrary {
public:
    explicit SharedLibrary(std::string path);

    template <typename Function>
    [[nodiscard]] Function* function(const char* name) const {
        return reinterpret_cast<Function*>(addressOf(name));
    }

private:
    [[nodiscard]] void* addressOf(const char* name) const;

    std::string path_;
    void* handle_;
};

}  // namespace graphstep
