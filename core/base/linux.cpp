#include "core/base/linux.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

namespace graphstep {

std::filesystem::path programFolder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::vector<std::string> loaderFolders() {
    void* self = dlopen(nullptr, RTLD_LAZY);
    Dl_serinfo size{};
    dlinfo(self, RTLD_DI_SERINFOSIZE, &size);
    std::vector<Dl_serinfo> buffer(size.dls_size / sizeof size + 1, size);
    dlinfo(self, RTLD_DI_SERINFO, buffer.data());
    const Dl_serpath* entries = buffer[0].dls_serpath;
    std::vector<std::string> folders;
    for (unsigned i = 0; i < size.dls_cnt; ++i) {
        folders.emplace_back(entries[i].dls_name);
    }
    return folders;
}

std::string pathOfDescriptor(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

int openMemoryFile() {
    return memfd_create("graphstep", MFD_CLOEXEC);
}

int openNamelessFile(const std::filesystem::path& folder, unsigned mode) {
    return open((folder / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
}

void releasePages(const void* begin, std::size_t bytes) {
    madvise(const_cast<void*>(begin), bytes, MADV_DONTNEED);
}

std::size_t dataBytes() {
    std::ifstream figures("/proc/self/statm");
    std::size_t pages = 0;
    for (int column = 0; column < 6; ++column) {
        figures >> pages;
    }
    return pages * sysconf(_SC_PAGESIZE);
}

int usableCores() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void becomeDisposableChild() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
}

void keepFreedMemory() {
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

void usePackagedData() {
    const std::filesystem::path bundle = programFolder().parent_path() / "lib/graphstep";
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

}  // namespace graphstep
