// conda-forge has no headers for OpenVINO, so the few C functions that are needed are declared where they are called.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <tuple>

#include "executors/engines/worker/protocol.h"

namespace graphstep::engines {
namespace {

using Handle = void*;

constexpr std::size_t mostProperties = 16;

struct Shape {
    std::int64_t rank;
    std::int64_t* dims;
};

struct Version {
    const char* build;
    const char* description;
};

/// By OpenVINO's number, as of 2025.1. Those without a name cannot be passed.
constexpr std::array<std::string_view, 26> elementTypes{
    "", "bool", "bf16", "f16", "f32", "f64", "i4",  "i8",  "i16",      "i32",    "i64", "u1",     "u2",
    "", "u4",   "",     "u8",  "u16", "u32", "u64", "nf4", "f8e4m3fn", "f8e5m2", "",    "f4e2m1", "f8e8m0"};

int typeNumber(std::string_view name) {
    const auto* found = std::ranges::find(elementTypes, name);
    if (found == elementTypes.end()) {
        throw OurLimit("an input of type " + std::string(name) + " cannot be passed");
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
            throw std::runtime_error("version " + build + " is too old; 2025.1 or later is needed");
        }
        return build;
    }

    void load(const Message& request) {
        Handle core = nullptr;
        Handle weights = nullptr;
        Handle model = nullptr;
        call("ov_core_create", &core);
        std::map<std::string, std::string> properties = request.at("options");
        if (const auto library = properties.extract("custom-ops")) {
            try {
                call("ov_core_add_extension", core, library.mapped().c_str());
            } catch (const std::runtime_error& error) {
                throw OurLimit(error.what());
            }
        }
        if (request.contains("weights")) {
            weights_ = readFile(request.at("weights"));
            std::int64_t size = std::ssize(weights_);
            call("ov_tensor_create_from_host_ptr", typeNumber("u8"), Shape{1, &size}, weights_.data(), &weights);
        }
        const std::string bytes = modelBytes(request);
        call("ov_core_read_model_from_memory_buffer", core, bytes.data(), bytes.size(), weights, &model);
        // Left alone, it computes in bfloat16 or quantises activations wherever the processor makes that faster.
        const std::string precision = request.at("precision");
        properties.insert({{"INFERENCE_PRECISION_HINT", precision},
                           {"EXECUTION_MODE_HINT", "ACCURACY"},
                           {"INFERENCE_NUM_THREADS", request.at("threads").dump()}});
        compile(core, model, properties);
        char* actual = nullptr;
        call("ov_compiled_model_get_property", compiled_, "INFERENCE_PRECISION_HINT", &actual);
        if (precision != "f32" && precision != actual) {
            throw OurLimit("on this processor it computes in " + std::string(actual) + " when asked for " + precision);
        }
        call("ov_compiled_model_create_infer_request", compiled_, &inference_);
    }

    void run(const Message& request, Reply& reply) const {
        const std::vector<std::string> order = inputOrder(request);
        for (const auto& [name, value] : request.at("inputs").items()) {
            const auto position = std::size_t(std::ranges::find(order, name) - order.begin());
            if (position == order.size() && !hasPort("input", name)) {
                if (isListed(request.at("input_order"), name) ? order.size() == portCount("inputs")
                                                              : isListed(request.at("unused_inputs"), name)) {
                    continue;
                }
                throw OurLimit("it offers no input for '" + name + "'");
            }
            Handle tensor = makeTensor(value.value("dtype", value.at("kind").get<std::string>()),
                                       value.value("shape", std::vector<std::int64_t>()));
            std::ranges::copy(value.at("bytes").get_binary(), dataOf(tensor));
            if (hasPort("input", name)) {
                call("ov_infer_request_set_tensor", inference_, name.c_str(), tensor);
            } else {
                call("ov_infer_request_set_input_tensor_by_index", inference_, position, tensor);
            }
        }
        reply.timeRun([this] { call("ov_infer_request_infer", inference_); });
        for (const Message& name : request.at("fetch")) {
            Message value = fetch(name, request.at("output_order"), reply);
            if (value.is_null() && isListed(request.at("own_outputs"), name)) {
                throw OurLimit("an output cannot be found, or is of a type that cannot be read");
            }
            reply.fields["values"].push_back(std::move(value));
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

    /// The function is variadic, so it is always given a full list, and told how much of it counts.
    void compile(Handle core, Handle model, const std::map<std::string, std::string>& properties) {
        std::array<const char*, 2 * mostProperties> words{};
        if (properties.size() > mostProperties) {
            throw OurLimit("at most " + std::to_string(mostProperties) + " properties can be passed");
        }
        std::size_t count = 0;
        for (const auto& [key, value] : properties) {
            words[count++] = key.c_str();
            words[count++] = value.c_str();
        }
        const auto function =
            library_.function<int(Handle, Handle, const char*, std::size_t, Handle*, ...)>("ov_core_compile_model");
        check(
            std::apply([&](auto... word) { return function(core, model, "CPU", count, &compiled_, word...); }, words));
    }

    [[nodiscard]] bool hasPort(const std::string& side, const std::string& name) const {
        Handle port = nullptr;
        const std::string function = "ov_compiled_model_" + side + "_by_name";
        return library_.function<int(Handle, const char*, Handle*)>(function.c_str())(compiled_, name.c_str(), &port) ==
               0;
    }

    [[nodiscard]] std::size_t portCount(const std::string& side) const {
        std::size_t count = 0;
        call(("ov_compiled_model_" + side + "_size").c_str(), compiled_, &count);
        return count;
    }

    /// Our name for each of its inputs, or nothing if that cannot be told. It renames an input whose only reader it
    /// removes, and may drop one that nothing reads.
    [[nodiscard]] std::vector<std::string> inputOrder(const Message& request) const {
        std::vector<std::string> order = request.at("input_order");
        const std::size_t count = portCount("inputs");
        for (const bool dropsOnlyUnused : {true, false}) {
            if (order.size() > count) {
                std::erase_if(order, [&](const std::string& name) {
                    return !hasPort("input", name) && (!dropsOnlyUnused || isListed(request.at("unused_inputs"), name));
                });
            }
        }
        return order.size() == count ? order : std::vector<std::string>();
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

    [[nodiscard]] Message fetch(const std::string& name, const Message& order, Reply& reply) const {
        Handle tensor = nullptr;
        Shape shape{};
        unsigned type = 0;
        if (hasPort("output", name)) {
            call("ov_infer_request_get_tensor", inference_, name.c_str(), &tensor);
        } else if (order.size() == portCount("outputs")) {
            const auto position = std::size_t(std::find(order.begin(), order.end(), name) - order.begin());
            call("ov_infer_request_get_output_tensor_by_index", inference_, position, &tensor);
        } else {
            return {};
        }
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
    Handle compiled_ = nullptr;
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
