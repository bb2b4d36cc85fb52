// conda-forge has no headers for OpenVINO, so the few C functions that are needed are declared where they are called.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "executors/engines/worker/protocol.h"

namespace graphstep::engines {
namespace {

using Handle = void*;

struct Shape {
    std::int64_t rank;
    std::int64_t* dims;
};

struct Version {
    const char* build;
    const char* description;
};

/// By OpenVINO's number, as of 2025. Those without a name cannot be passed.
constexpr std::array<std::string_view, 26> elementTypes{
    "", "bool", "bf16", "f16", "f32", "f64", "i4",  "i8",  "i16",      "i32",    "i64", "u1",     "u2",
    "", "u4",   "",     "u8",  "u16", "u32", "u64", "nf4", "f8e4m3fn", "f8e5m2", "",    "f4e2m1", "f8e8m0"};

int typeNumber(std::string_view name) {
    const auto* found = std::ranges::find(elementTypes, name);
    if (found == elementTypes.end()) {
        throw std::runtime_error("an input of type " + std::string(name) + " cannot be passed");
    }
    return int(found - elementTypes.begin());
}

class Runtime {
public:
    explicit Runtime(const std::string& place) : library_(openLibrary(place, "libopenvino_c.so")) {}

    /// Older versions number the types otherwise, and tensors would be misread.
    [[nodiscard]] std::string requireVersion() const {
        Version version{};
        call("ov_get_openvino_version", &version);
        std::string build = version.build;
        build = build.substr(0, build.find('-'));
        if (byteSize(makeTensor("f64", {1})) != 8 || byteSize(makeTensor("u8", {8})) != 8) {
            throw std::runtime_error("version " + build + " is too old; 2025 or later is needed");
        }
        return build;
    }

    void load(const Message& request) {
        Handle core = nullptr;
        Handle weights = nullptr;
        Handle model = nullptr;
        Handle compiled = nullptr;
        call("ov_core_create", &core);
        if (request.contains("weights")) {
            weights_ = readFile(request.at("weights"));
            std::int64_t size = std::ssize(weights_);
            call("ov_tensor_create_from_host_ptr", typeNumber("u8"), Shape{1, &size}, weights_.data(), &weights);
        }
        const std::string bytes = modelBytes(request);
        call("ov_core_read_model_from_memory_buffer", core, bytes.data(), bytes.size(), weights, &model);
        // Left alone, it computes in bfloat16 or quantises activations wherever the processor makes that faster.
        const std::string threads = request.at("threads").dump();
        check(library_.function<int(Handle, Handle, const char*, std::size_t, Handle*, ...)>("ov_core_compile_model")(
            core, model, "CPU", 6, &compiled, "INFERENCE_PRECISION_HINT", "f32", "EXECUTION_MODE_HINT", "ACCURACY",
            "INFERENCE_NUM_THREADS", threads.c_str()));
        call("ov_compiled_model_create_infer_request", compiled, &inference_);
    }

    void run(const Message& request, Reply& reply) const {
        for (const auto& [name, value] : request.at("inputs").items()) {
            Handle tensor = makeTensor(value.value("dtype", value.at("kind").get<std::string>()),
                                       value.value("shape", std::vector<std::int64_t>()));
            std::ranges::copy(value.at("bytes").get_binary(), dataOf(tensor));
            call("ov_infer_request_set_tensor", inference_, name.c_str(), tensor);
        }
        reply.timeRun([this] { call("ov_infer_request_infer", inference_); });
        for (const Message& name : request.at("fetch")) {
            reply.fields["values"].push_back(fetch(name, reply));
        }
    }

private:
    void check(int status) const {
        if (status != 0) {
            const char* message = library_.function<const char*()>("ov_get_last_err_msg")();
            throw std::runtime_error(message != nullptr ? message : "status " + std::to_string(status));
        }
    }

    template <typename... Arguments>
    void call(const char* function, Arguments... arguments) const {
        check(library_.function<int(Arguments...)>(function)(arguments...));
    }

    [[nodiscard]] Handle makeTensor(std::string_view type, std::vector<std::int64_t> shape) const {
        Handle tensor = nullptr;
        call("ov_tensor_create", typeNumber(type), Shape{std::ssize(shape), shape.data()}, &tensor);
        return tensor;
    }

    [[nodiscard]] std::size_t byteSize(Handle tensor) const {
        std::size_t size = 0;
        call("ov_tensor_get_byte_size", tensor, &size);
        return size;
    }

    [[nodiscard]] std::uint8_t* dataOf(Handle tensor) const {
        std::uint8_t* data = nullptr;
        call("ov_tensor_data", tensor, &data);
        return data;
    }

    [[nodiscard]] Message fetch(const std::string& name, Reply& reply) const {
        Handle tensor = nullptr;
        Shape shape{};
        unsigned type = 0;
        call("ov_infer_request_get_tensor", inference_, name.c_str(), &tensor);
        call("ov_tensor_get_element_type", tensor, &type);
        call("ov_tensor_get_shape", tensor, &shape);
        if (type >= elementTypes.size() || elementTypes[type].empty()) {
            return {};
        }
        return reply.tensor(elementTypes[type], {shape.dims, shape.dims + shape.rank}, dataOf(tensor),
                            byteSize(tensor));
    }

    SharedLibrary library_;
    std::string weights_;
    Handle inference_ = nullptr;
};

}  // namespace

void runOpenVino(Message& request, Reply& reply) {
    Runtime runtime(request.at("library").get<std::string>());
    reply.fields["version"] = runtime.requireVersion();
    reply.fields["stage"] = "load";
    runtime.load(request);
    reply.fields["stage"] = "run";
    runtime.run(request, reply);
}

}  // namespace graphstep::engines
