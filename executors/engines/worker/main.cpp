// Runs one model in a real engine; protocol.h says how it is asked. It is a program of its own because the engine
// is the suspect and may crash or hang, and because engines bring copies of protobuf and ONNX that clash with ours.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/platform/worker.h"
#include "executors/engines/worker/protocol.h"

namespace graphstep::engines {
namespace {

namespace fs = std::filesystem;

std::string findLibrary(const std::vector<std::string>& folders, const std::string& stem) {
    for (const std::string& folder : folders) {
        std::error_code unreadable;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
            if (entry.path().filename().string().starts_with(stem)) {
                return entry.path();
            }
        }
    }
    throw std::runtime_error("there is no " + stem +
                             (folders.size() == 1 ? " in " + folders[0] : " on the search path"));
}

}  // namespace

SharedLibrary openLibrary(const std::string& place, const std::string& stem) {
    if (place.empty()) {
        return SharedLibrary(findLibrary(loaderFolders(), stem));
    }
    return SharedLibrary(fs::is_directory(place) ? findLibrary({place}, stem) : place);
}

bool isListed(const Message& list, const std::string& name) {
    return std::find(list.begin(), list.end(), name) != list.end();
}

bool takeNextInputs(Message& request) {
    Message& later = request.at("later_inputs");
    if (later.empty()) {
        return false;
    }
    request["inputs"] = std::move(later.front());
    later.erase(0);
    return true;
}

std::string readFile(const std::string& path) {
    constexpr std::size_t roomToAppend = 1 << 20;
    std::string bytes;
    bytes.reserve(fs::file_size(path) + roomToAppend);
    bytes.resize(fs::file_size(path));
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
        throw std::runtime_error("cannot read " + path);
    }
    return bytes;
}

std::string modelBytes(const Message& request) {
    std::string bytes = request.contains("file") ? readFile(request.at("file")) : "";
    const Message::binary_t& rest = request.at("model").get_binary();
    bytes.append(reinterpret_cast<const char*>(rest.data()), rest.size());
    return bytes;
}

void Reply::timeRun(const std::function<void()>& run) {
    const auto start = std::chrono::steady_clock::now();
    run();
    fields["duration_us"] = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

Message Reply::tensor(std::string_view dtype, const std::vector<std::int64_t>& shape, const void* data,
                      std::size_t size) {
    Message value{{"kind", "tensor"}, {"dtype", dtype}, {"shape", shape}, {"offset", written_}};
    written_ += size > 0 ? std::fwrite(data, 1, size, stream_) : 0;
    return value;
}

bool Reply::finish() {
    const std::vector<std::uint8_t> bytes = Message::to_cbor(fields);
    std::fwrite(bytes.data(), 1, bytes.size(), stream_);
    std::fwrite(&written_, sizeof written_, 1, stream_);
    return std::fflush(stream_) == 0 && std::ferror(stream_) == 0;
}

}  // namespace graphstep::engines

int main() {  // NOLINT(bugprone-exception-escape): the parent reports an abort with its message.
    using namespace graphstep::engines;
    graphstep::becomeDisposableChild();

    // What an engine prints must not land among the tensors.
    Reply reply(graphstep::claimStandardOutput());
    try {
        Message request = Message::from_cbor(stdin);
        std::filesystem::current_path(request.at("folder").get<std::string>());
        do {
            (request.at("engine") == "openvino" ? runOpenVino : runOnnxRuntime)(request, reply);
        } while (takeNextInputs(request));
        reply.fields["stage"] = "done";
    } catch (const std::exception& exception) {
        reply.fields["error"] = exception.what();
        reply.fields["is_our_limit"] = dynamic_cast<const OurLimit*>(&exception) != nullptr;
    }
    std::_Exit(reply.finish() ? 0 : 1);  // An engine's static destructors may crash or wait for its threads.
}
