#include "executors/engines/engine.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folders.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "core/trace/json.h"

namespace graphstep {
namespace {

std::filesystem::path settingsFolder() {
    const char* configured = std::getenv("XDG_CONFIG_HOME");
    const char* home = std::getenv("HOME");
    return (configured != nullptr && *configured == '/'
                ? std::filesystem::path(configured)
                : std::filesystem::path(home != nullptr ? home : "/") / ".config") /
           "graphstep";
}

Json readSettings() {
    const std::string path = engineSettingsPath();
    if (std::error_code absent; !std::filesystem::exists(path, absent)) {
        return Json::object();
    }
    std::ostringstream content;  // Not through InputFile, which would protect the file from rememberLibrary().
    content << std::ifstream(path, std::ios::binary).rdbuf();
    Json settings = Json::parse(decodeText(content.str()), nullptr, false);
    if (!settings.is_object() || !std::all_of(settings.begin(), settings.end(), std::mem_fn(&Json::is_string))) {
        fail(ErrorKind::InvalidFile, R"({} must be JSON such as {{"onnxruntime": "/opt/lib/libonnxruntime.so"}})",
             path);
    }
    return settings;
}

}  // namespace

std::string_view name(EngineKind kind) {
    switch (kind) {
        case EngineKind::Reference:
            return "reference";
        case EngineKind::OnnxRuntime:
            return "onnxruntime";
        case EngineKind::OpenVino:
            return "openvino";
    }
    return {};
}

std::string_view title(EngineKind kind) {
    switch (kind) {
        case EngineKind::Reference:
            return "Reference executor";
        case EngineKind::OnnxRuntime:
            return "ONNX Runtime";
        case EngineKind::OpenVino:
            return "OpenVINO";
    }
    return {};
}

bool runs(EngineKind kind, const Dialect& dialect) {
    return kind == EngineKind::Reference ||
           (dialect.engineExport != nullptr && std::ranges::count(dialect.engineExport->engines, name(kind)) > 0);
}

Engine parseEngine(std::string_view choice) {
    const std::string_view word = choice.substr(0, choice.find('='));
    for (const EngineKind kind : allEngines) {
        if (word == name(kind) && (kind != EngineKind::Reference || word == choice)) {
            return {kind, std::string(choice.substr(std::min(choice.size(), word.size() + 1)))};
        }
    }
    fail(ErrorKind::InvalidInput, "'{}' is no engine; there are reference, onnxruntime and openvino", choice);
}

bool applyOption(Engine& engine, std::string_view option) {
    const std::size_t at = option.find('=');
    if (at == 0 || at == std::string_view::npos) {
        fail(ErrorKind::InvalidInput, "an engine's option is KEY=VALUE, but '{}' is given", option);
    }
    const std::string key(option.substr(0, at));
    const std::string value(option.substr(at + 1));
    const auto requireOneOf = [&](const std::vector<std::string>& allowed) {
        if (std::ranges::count(allowed, value) == 0) {
            fail(ErrorKind::InvalidInput, "{} is '{}', but must be one of {}", key, value, join(allowed, ", "));
        }
    };
    const bool isOpenVino = engine.kind == EngineKind::OpenVino;
    const bool isOnnxRuntime = engine.kind == EngineKind::OnnxRuntime;
    if (isOpenVino && (key == "precision" || key == "INFERENCE_PRECISION_HINT")) {
        requireOneOf({"f32", "f16", "bf16"});
        engine.precision = dtypeNamed(value).value_or(DType::F32);
    } else if (isOnnxRuntime && (key == "optimization" || key == "optimisation")) {
        requireOneOf({"none", "basic", "extended", "all"});
        engine.options["optimization"] = value;
    } else if (engine.isReal() && key == "custom-ops") {
        engine.options[key] = std::filesystem::absolute(value);
    } else if ((isOnnxRuntime && key.find('.') != std::string::npos) ||
               (isOpenVino && key.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos)) {
        engine.options[key] = value;
    } else {
        return false;
    }
    return true;
}

std::string engineSettingsPath() {
    return settingsFolder() / "engines-1.json";
}

std::string rememberedLibrary(EngineKind kind) {
    return readSettings().value(name(kind), "");
}

std::string libraryOf(const Engine& engine) {
    const std::string named = engine.library.empty() ? rememberedLibrary(engine.kind) : engine.library;
    const char* const beside =
        std::getenv(engine.kind == EngineKind::OpenVino ? "GRAPHSTEP_OPENVINO" : "GRAPHSTEP_ONNXRUNTIME");
    return named.empty() && beside != nullptr ? beside : named;
}

void rememberLibrary(EngineKind kind, const std::string& library) {
    Json settings = readSettings();
    settings[name(kind)] = library;
    makeFolder(settingsFolder());
    writeFile(engineSettingsPath(), jsonText(settings, 2) + "\n");
}

}  // namespace graphstep
