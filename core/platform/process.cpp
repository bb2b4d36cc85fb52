#include "core/platform/process.h"

#include <malloc.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/base/error.h"

namespace graphstep {

std::string programFolder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

void keepFreedMemory() {
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

void usePackagedData() {
    const std::filesystem::path bundle = std::filesystem::path(programFolder()).parent_path() / "lib/graphstep";
    if (std::error_code absent; !std::filesystem::exists(bundle / "qt6", absent)) {
        return;
    }
    // The desktop's own plugins belong to another Qt.
    setenv("QT_PLUGIN_PATH", (bundle / "qt6/plugins").c_str(), 1);
    unsetenv("QT_QPA_PLATFORM_PLUGIN_PATH");
    setenv("FONTCONFIG_FILE", (bundle / "fonts.conf").c_str(), 0);
    setenv("XKB_CONFIG_ROOT", (bundle / "xkb").c_str(), 0);
    setenv("XLOCALEDIR", (bundle / "locale").c_str(), 0);
    setenv("XCURSOR_PATH", "~/.local/share/icons:~/.icons:/usr/share/icons:/usr/share/pixmaps", 0);
    setenv("TERMINFO_DIRS", (bundle / "terminfo").c_str(), 0);
}

void surviveFileQuota() {
    std::signal(SIGXFSZ, SIG_IGN);
}

void setEnvironmentVariable(const char* name, const char* value) {
    setenv(name, value, 1);
}

void becomeProgram(const std::string& program, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), program);
    std::vector<char*> pointers;
    for (std::string& argument : arguments) {
        pointers.push_back(argument.data());
    }
    pointers.push_back(nullptr);
    execv(program.c_str(), pointers.data());
    fail(ErrorKind::Io, "cannot start {}: {}", program, std::generic_category().message(errno));
}

}  // namespace graphstep
