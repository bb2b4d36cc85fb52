#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/graph/graph.h"

namespace graphstep {

enum class EngineKind : std::uint8_t { Reference, OnnxRuntime, OpenVino };
inline constexpr std::array allEngines{EngineKind::Reference, EngineKind::OnnxRuntime, EngineKind::OpenVino};

/// "onnxruntime", as on the command line.
[[nodiscard]] std::string_view name(EngineKind kind);
/// "ONNX Runtime".
[[nodiscard]] std::string_view title(EngineKind kind);

[[nodiscard]] bool runs(EngineKind kind, const Dialect& dialect);

/// What executes a model.
struct Engine {
    EngineKind kind = EngineKind::Reference;
    std::string library;              ///< A shared library or its folder. See libraryOf().
    std::chrono::seconds limit{300};  ///< One run that takes longer counts as a hang.
    int threads = 0;                  ///< 0 leaves it to the engine.
    DType precision = DType::F32;     ///< In which it is to compute what the model declares as f32.
    std::map<std::string, std::string> options;

    [[nodiscard]] bool isReal() const { return kind != EngineKind::Reference; }
};

/// Reads "NAME" or "NAME=LIBRARY".
[[nodiscard]] Engine parseEngine(std::string_view choice);

/// Applies "KEY=VALUE" if the key is one of this engine's, and says whether it is. Fails on a value that is not
/// allowed.
bool applyOption(Engine& engine, std::string_view option);

/// The engine's own library, else the remembered one, else the environment's. Empty for the loader's search path.
[[nodiscard]] std::string libraryOf(const Engine& engine);
/// The user's own build of an engine. Empty if they have named none.
[[nodiscard]] std::string rememberedLibrary(EngineKind kind);
void rememberLibrary(EngineKind kind, const std::string& library);
/// The file that holds that setting, for the window and the command line alike.
[[nodiscard]] std::string engineSettingsPath();

}  // namespace graphstep
