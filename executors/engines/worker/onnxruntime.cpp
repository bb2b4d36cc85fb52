#include "executors/engines/worker/protocol.h"

#ifndef GRAPHSTEP_HAS_ONNXRUNTIME_HEADER

void graphstep::engines::runOnnxRuntime(Message& /*request*/, Reply& /*reply*/) {
    throw std::runtime_error("graphstep was built without onnxruntime_c_api.h, and must be built again with it");
}

#else

#include <onnxruntime_c_api.h>

#include <algorithm>
#include <array>

namespace graphstep::engines {
namespace {

/// The oldest version that has every function used here, so that the user's build may be older than the header.
constexpr std::uint32_t apiVersion = 11;

struct ElementType {
    std::string_view name;
    std::size_t bits;
};

/// By ONNX Runtime's number. For the last three that is not ONNX's.
constexpr std::array<ElementType, 27> elementTypes{{
    {"", 0},     {"f32", 32},   {"u8", 8},     {"i8", 8},       {"u16", 16},       {"i16", 16},   {"i32", 32},
    {"i64", 64}, {"string", 0}, {"bool", 8},   {"f16", 16},     {"f64", 64},       {"u32", 32},   {"u64", 64},
    {"c64", 64}, {"c128", 128}, {"bf16", 16},  {"f8e4m3fn", 8}, {"f8e4m3fnuz", 8}, {"f8e5m2", 8}, {"f8e5m2fnuz", 8},
    {"u4", 4},   {"i4", 4},     {"f4e2m1", 4}, {"u2", 2},       {"i2", 2},         {"f8e8m0", 8},
}};

class Runtime {
public:
    explicit Runtime(const OrtApi& api) : api_(api) { check(api_.GetAllocatorWithDefaultOptions(&allocator_)); }

    void load(const Message& request) {
        // Some versions read these numbers as ONNX's when they make a tensor, and would blame the model for it.
        for (const Message& input : request.at("inputs")) {
            const std::string type = input.value("dtype", "");
            if (type == "u2" || type == "i2" || type == "f8e8m0") {
                throw OurLimit("an input of type " + type + " cannot be passed");
            }
        }
        OrtEnv* environment = nullptr;
        OrtSessionOptions* options = nullptr;
        check(api_.CreateEnv(ORT_LOGGING_LEVEL_FATAL, "graphstep", &environment));
        check(api_.DisableTelemetryEvents(environment));
        check(api_.CreateSessionOptions(&options));
        check(api_.SetIntraOpNumThreads(options, request.at("threads")));
        check(api_.AddSessionConfigEntry(options, "session.model_external_initializers_file_folder_path",
                                         request.at("folder").get<std::string>().c_str()));
        for (const auto& [key, value] : request.at("options").items()) {
            setOption(options, key, value);
        }
        const std::string model = modelBytes(request);
        check(api_.CreateSessionFromArray(environment, model.data(), model.size(), options, &session_));
    }

    void run(Message& request, Reply& reply) {
        std::vector<const char*> inputNames;
        std::vector<const OrtValue*> inputs;
        for (auto& [name, value] : request.at("inputs").get_ref<Message::object_t&>()) {
            inputNames.push_back(name.c_str());
            try {
                inputs.push_back(toValue(value));
            } catch (const std::runtime_error& error) {
                throw OurLimit("the input '" + name + "' cannot be passed: " + error.what());
            }
        }
        std::vector<const char*> outputNames;
        for (const Message& name : request.at("fetch")) {
            outputNames.push_back(name.get_ref<const std::string&>().c_str());
        }
        std::vector<OrtValue*> outputs(outputNames.size());
        reply.timeRun([&] {
            check(api_.Run(session_, nullptr, inputNames.data(), inputs.data(), inputs.size(), outputNames.data(),
                           outputs.size(), outputs.data()));
        });
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            try {
                reply.fields["values"].push_back(fromValue(outputs[i], reply));
            } catch (const std::runtime_error& error) {
                if (isListed(request.at("own_outputs"), outputNames[i])) {
                    throw OurLimit(std::string("the output '") + outputNames[i] + "' cannot be read: " + error.what());
                }
                reply.fields["values"].push_back(Message());
            }
        }
    }

private:
    void check(const OrtStatus* status) const {
        if (status != nullptr) {
            throw std::runtime_error(api_.GetErrorMessage(status));
        }
    }

    void setOption(OrtSessionOptions* options, const std::string& key, const std::string& value) const {
        if (key == "optimization") {
            check(api_.SetSessionGraphOptimizationLevel(options, value == "none"       ? ORT_DISABLE_ALL
                                                                 : value == "basic"    ? ORT_ENABLE_BASIC
                                                                 : value == "extended" ? ORT_ENABLE_EXTENDED
                                                                                       : ORT_ENABLE_ALL));
        } else if (key != "custom-ops") {
            check(api_.AddSessionConfigEntry(options, key.c_str(), value.c_str()));
        } else {
            void* handle = nullptr;
            if (const OrtStatus* status = api_.RegisterCustomOpsLibrary(options, value.c_str(), &handle)) {
                throw OurLimit(api_.GetErrorMessage(status));
            }
        }
    }

    OrtValue* toValue(Message& message) const {
        OrtValue* value = nullptr;
        if (message.at("kind") != "tensor") {
            std::vector<const OrtValue*> items;
            for (Message& item : message.at("items")) {
                items.push_back(toValue(item));
            }
            check(api_.CreateValue(items.data(), items.size(),
                                   message.at("kind") == "map" ? ONNX_TYPE_MAP : ONNX_TYPE_SEQUENCE, &value));
            return value;
        }
        const std::vector<std::int64_t> shape = message.at("shape");
        const auto type = ONNXTensorElementDataType(
            std::ranges::find(elementTypes, message.at("dtype").get<std::string>(), &ElementType::name) -
            elementTypes.begin());
        check(api_.CreateTensorAsOrtValue(allocator_, shape.data(), shape.size(), type, &value));
        if (message.contains("strings")) {
            std::size_t index = 0;
            for (const Message& string : message.at("strings")) {
                check(api_.FillStringTensorElement(value, string.get<std::string>().c_str(), index++));
            }
        } else {
            void* data = nullptr;
            check(api_.GetTensorMutableData(value, &data));
            std::ranges::copy(message.at("bytes").get_binary(), static_cast<std::uint8_t*>(data));
        }
        return value;
    }

    Message fromValue(OrtValue* value, Reply& reply) const {
        int isPresent = 0;
        ONNXType kind = ONNX_TYPE_UNKNOWN;
        if (value != nullptr && (check(api_.HasValue(value, &isPresent)), isPresent != 0)) {
            check(api_.GetValueType(value, &kind));
        }
        if (kind != ONNX_TYPE_SEQUENCE && kind != ONNX_TYPE_MAP) {
            return kind == ONNX_TYPE_TENSOR ? fromTensor(value, reply) : Message();
        }
        Message items = Message::array();
        std::size_t count = 0;
        check(api_.GetValueCount(value, &count));
        for (int i = 0; i < count; ++i) {
            OrtValue* item = nullptr;
            check(api_.GetValue(value, i, allocator_, &item));
            items.push_back(fromValue(item, reply));
        }
        return {{"kind", kind == ONNX_TYPE_MAP ? "map" : "sequence"}, {"items", std::move(items)}};
    }

    Message fromTensor(OrtValue* value, Reply& reply) const {
        OrtTensorTypeAndShapeInfo* info = nullptr;
        ONNXTensorElementDataType type{};
        std::size_t rank = 0;
        std::size_t count = 0;
        check(api_.GetTensorTypeAndShape(value, &info));
        check(api_.GetTensorElementType(info, &type));
        check(api_.GetDimensionsCount(info, &rank));
        check(api_.GetTensorShapeElementCount(info, &count));
        std::vector<std::int64_t> shape(rank);
        check(api_.GetDimensions(info, shape.data(), rank));
        if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
            std::vector<std::string> strings(count);
            for (std::size_t i = 0, length = 0; i < count; ++i) {
                check(api_.GetStringTensorElementLength(value, i, &length));
                strings[i].resize(length);
                check(api_.GetStringTensorElement(value, length, i, strings[i].data()));
            }
            return {{"kind", "tensor"}, {"shape", shape}, {"strings", strings}};
        }
        if (type >= elementTypes.size()) {
            throw OurLimit("its type is newer than graphstep");
        }
        void* data = nullptr;
        check(api_.GetTensorMutableData(value, &data));
        return reply.tensor(elementTypes[type].name, shape, data, (count * elementTypes[type].bits + 7) / 8);
    }

    const OrtApi& api_;
    OrtAllocator* allocator_ = nullptr;
    OrtSession* session_ = nullptr;
};

}  // namespace

void runOnnxRuntime(Message& request, Reply& reply) {
    const SharedLibrary library = openLibrary(request.at("library"), "libonnxruntime.so");
    const OrtApiBase* base = library.function<const OrtApiBase*()>("OrtGetApiBase")();
    const OrtApi* api = base->GetApi(apiVersion);
    if (api == nullptr) {
        throw std::runtime_error(std::string("version ") + base->GetVersionString() + " is older than 1.11");
    }
    reply.fields["version"] = base->GetVersionString();
    reply.fields["stage"] = "load";
    Runtime runtime(*api);
    runtime.load(request);
    reply.fields["stage"] = "run";
    do {  // One session serves inputs of any size.
        runtime.run(request, reply);
    } while (takeNextInputs(request));
}

}  // namespace graphstep::engines

#endif
