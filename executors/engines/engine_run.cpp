#include "executors/engines/engine_run.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folders.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/registry.h"
#include "core/graph/traits.h"
#include "core/platform/child_process.h"
#include "core/report/difference.h"
#include "core/tensor/packing.h"

// worker/protocol.h describes the request and the reply.
namespace graphstep {
namespace {

using Message = nlohmann::json;
namespace fs = std::filesystem;

Message binary(std::string_view bytes) {
    return Message::binary({bytes.begin(), bytes.end()});
}

Message encode(const Value& value) {
    Message message{{"kind", name(value.kind())}};
    if (!value.isTensor()) {
        message["items"] = Message::array();
        std::ranges::for_each(value.items(), [&](const Value& item) { message["items"].push_back(encode(item)); });
        return message;
    }
    const Tensor& tensor = value.tensor();
    message["dtype"] = name(tensor.dtype());
    message["shape"] = tensor.shape();
    if (tensor.dtype() == DType::String) {
        message["strings"] = Message::array();
        for (const StringHandle& string : tensor.data<StringHandle>()) {
            message["strings"].push_back(string.view());
        }
    } else {
        message["bytes"] = binary(pack(tensor));
    }
    return message;
}

Value decode(const Message& message, const std::shared_ptr<const InputFile>& file) {
    if (message.is_null()) {
        return {};
    }
    if (message.at("kind") != "tensor") {
        Values items;
        for (const Message& item : message.at("items")) {
            items.push_back(decode(item, file));
        }
        return message.at("kind") == "map" ? Value::map(items.at(0).tensor(), items.at(1).tensor())
                                           : Value::sequence(std::move(items));
    }
    const Shape shape = message.at("shape");
    if (message.contains("strings")) {
        return Tensor::fromStrings(shape, message.at("strings").get<std::vector<std::string>>());
    }
    const DType type = dtypeNamed(message.at("dtype").get<std::string>()).value_or(DType::Unknown);
    return Weight::inFile(type, shape, file, message.at("offset"))->load();
}

std::string labelOf(const Model& model, ValueId id) {
    return model.dialect->engineExport->label(model.graph, id);
}

void addModel(Message& request, const Model& model, const std::vector<ValueId>& exposed) {
    const EngineModel given = model.dialect->engineExport->model(model, exposed);
    request["folder"] = model.companionFiles.empty() ? fs::current_path().string() : realFolderOf(model.companionFiles);
    request["model"] = binary(given.bytes);
    if (!given.file.empty()) {
        request["file"] = given.file;
    }
    if (!given.weights.empty()) {
        request["weights"] = given.weights;
    }
}

void requireRunnable(const Engine& engine, const Model& model) {
    if (!runs(engine.kind, *model.dialect)) {
        std::vector<std::string> titles;
        for (const Dialect* dialect : dialects()) {
            if (runs(engine.kind, *dialect)) {
                titles.emplace_back(dialect->title);
            }
        }
        fail(ErrorKind::Unsupported, "{} runs {}, but {} is in the format '{}'", title(engine.kind),
             join(titles, " and "), fileName(model.path), model.format);
    }
    if (!model.cannotRun.empty()) {
        throw Error(ErrorKind::Unsupported, model.cannotRun, model.path);
    }
}

[[noreturn]] void failMissing(EngineKind kind, const std::string& cause) {
    const bool isOpenVino = kind == EngineKind::OpenVino;
    fail(
        ErrorKind::Unsupported,
        R"({} cannot be loaded: {}. Install it ('pip install {}' will do) and name its {} or that file's folder: )"
        R"(in the window's File > Engines > Libraries, as {}=PATH in place of the engine's name, or as {{"{}": "PATH"}} in {})",
        title(kind), cause, name(kind), isOpenVino ? "libopenvino_c.so" : "libonnxruntime.so", name(kind), name(kind),
        engineSettingsPath());
}

/// Engines put source locations and line breaks into their messages.
std::string oneLine(std::string_view message) {
    constexpr std::size_t longest = 600;
    std::vector<std::string> lines;
    for (const std::string_view line : split(message, '\n')) {
        if (!line.empty() && !line.starts_with("Exception from ")) {
            lines.emplace_back(line);
        }
    }
    const std::string joined = join(lines, " ");
    return joined.size() > longest ? joined.substr(0, longest) + "..." : joined;
}

std::shared_ptr<const Message> replyIn(const InputFile& output) {
    std::string_view bytes = output.bytes();
    std::uint64_t start = 0;
    if (bytes.size() < sizeof start) {
        return nullptr;
    }
    bytes.remove_suffix(sizeof start);
    std::memcpy(&start, bytes.data() + bytes.size(), sizeof start);
    Message reply = Message::from_cbor(bytes.substr(std::min<std::size_t>(start, bytes.size())), true, false);
    return reply.is_object() ? std::make_shared<const Message>(std::move(reply)) : nullptr;
}

/// " (optimization=none)", so that a report or a trace says what ran.
std::string describeOptions(const Engine& engine) {
    std::vector<std::string> settings;
    if (engine.precision != DType::F32) {
        settings.push_back(text("precision={}", name(engine.precision)));
    }
    for (const auto& [key, value] : engine.options) {
        settings.push_back(text("{}={}", key, value));
    }
    return settings.empty() ? "" : text(" ({})", join(settings, ", "));
}

/// The output of a node that writes a variable exists only in the file.
bool canBeExposed(const Graph& graph, ValueId id) {
    const ValueInfo& info = graph.value(id);
    return info.producer == noNode || !info.consumers.empty() || !traitsOf(graph.nodes[info.producer]).isStateful;
}

bool drawsAtRandom(const Node& node) {
    return traitsOf(node).isRandom || std::ranges::any_of(node.bodies, [](const Body& body) {
               return std::ranges::any_of(body.graph->nodes, drawsAtRandom);
           });
}

/// By ValueId, whether it depends on random numbers.
std::vector<bool> randomValues(const Graph& graph) {
    std::vector<bool> isRandom(graph.values.size());
    for (const Node& node : graph.nodes) {
        const bool varies = drawsAtRandom(node) ||
                            std::ranges::any_of(node.dependencies(), [&](ValueId id) { return bool(isRandom[id]); });
        for (const ValueId id : node.outputs) {
            if (id != noValue) {
                isRandom[id] = varies;
            }
        }
    }
    return isRandom;
}

/// An engine may rename or drop what the model declares, and keeps the order.
void addInterface(Message& request, const Model& model, const std::vector<ValueId>& exposed) {
    const Graph& graph = model.graph;
    request["input_order"] = request["output_order"] = Message::array();
    for (const ValueId id : graph.requiredInputs()) {
        request["input_order"].push_back(labelOf(model, id));
    }
    for (const ValueId id : graph.outputs) {
        if (id != noValue) {
            request["output_order"].push_back(labelOf(model, id));
        }
    }
    request["own_outputs"] = request["output_order"];
    std::ranges::for_each(exposed, [&](ValueId id) { request["output_order"].push_back(labelOf(model, id)); });
    request["unused_inputs"] = Message::array();
    for (const ValueId id : graph.inputs) {
        if (graph.value(id).consumers.empty() && std::ranges::count(graph.outputs, id) == 0) {
            request["unused_inputs"].push_back(labelOf(model, id));
        }
    }
}

Message encode(const Engine& engine, const Model& model, const BoundInputs& inputs) {
    if (!inputs.variables.empty()) {
        fail(ErrorKind::InvalidInput, "{} cannot be given a value for the variable '{}'; use the reference executor",
             title(engine.kind), inputs.variables.begin()->first);
    }
    Message message = Message::object();
    for (const auto& [info, value] : inputs.values) {
        const Value given =
            value.kind() == ValueKind::Optional ? value.items().empty() ? Value() : value.items()[0] : value;
        if (!given.isAbsent()) {
            message[labelOf(model, ValueId(info - model.graph.values.data()))] = encode(given);
        }
    }
    return message;
}

/// All but the values.
EngineRun interpret(const Engine& engine, const ChildResult& child, const Message* reply) {
    using enum EngineRun::Ending;
    EngineRun run{.engine = std::string(title(engine.kind))};
    if (child.ending == ChildResult::Ending::Stopped) {
        run.ending = Hung;
        run.message = text("{} gives no answer within {} s", run.engine, engine.limit.count());
        return run;
    }
    if (child.ending == ChildResult::Ending::NotStarted) {
        throw Error(ErrorKind::Io, child.cause);
    }
    if (reply == nullptr) {
        const std::vector<std::string_view> lines = split(trim(child.lastWords), '\n');
        run.ending = Crashed;
        run.message = text("{} crashes ({}){}", run.engine, child.cause.empty() ? "it ends its process" : child.cause,
                           lines.empty() ? "" : ": " + oneLine(lines.back()));
        return run;
    }
    const std::string stage = reply->at("stage");
    const std::string error = oneLine(reply->value("error", ""));
    if (stage == "library") {
        failMissing(engine.kind, error);
    }
    run.engine += " " + reply->at("version").get<std::string>();
    if (reply->value("is_our_limit", false)) {
        fail(ErrorKind::Unsupported, "graphstep cannot have {} run this model: {}", run.engine, error);
    }
    run.engine += describeOptions(engine);
    if (stage != "done") {
        run.ending = stage == "load" ? Refused : Failed;
        run.message = text("{} {}: {}", run.engine, stage == "load" ? "refuses the model" : "fails as it runs", error);
        return run;
    }
    run.durationUs = reply->at("duration_us");
    return run;
}

}  // namespace

Value EngineRun::value(ValueId id) const {
    const auto found = values.find(id);
    return found != values.end() ? found->second() : Value();
}

EngineRun runEngine(const Engine& engine, const Model& model, const BoundInputs& inputs, const Exposure& exposure) {
    return runEngineOnEach(engine, model, {&inputs, 1}, exposure).front();
}

std::vector<EngineRun> runEngineOnEach(const Engine& engine, const Model& model, std::span<const BoundInputs> inputs,
                                       const Exposure& exposure) {
    requireRunnable(engine, model);
    const Graph& graph = model.graph;
    std::vector<ValueId> fetched = graph.outputs;
    std::erase(fetched, noValue);
    std::ranges::sort(fetched);
    fetched.erase(std::ranges::unique(fetched).begin(), fetched.end());
    std::vector<ValueId> exposed = exposure.tensors;
    std::erase_if(exposed,
                  [&](ValueId id) { return std::ranges::binary_search(fetched, id) || !canBeExposed(graph, id); });
    if (exposure.isRead) {
        fetched.insert(fetched.end(), exposed.begin(), exposed.end());
    }

    const std::string library = libraryOf(engine);
    Message request{{"engine", name(engine.kind)}, {"library", library.empty() ? "" : fs::absolute(library).string()},
                    {"threads", engine.threads},   {"precision", name(engine.precision)},
                    {"options", engine.options},   {"later_inputs", Message::array()},
                    {"fetch", Message::array()}};
    request["inputs"] = encode(engine, model, inputs.front());
    for (const BoundInputs& later : inputs.subspan(1)) {
        request["later_inputs"].push_back(encode(engine, model, later));
    }
    addModel(request, model, exposed);
    addInterface(request, model, exposed);
    std::ranges::for_each(fetched, [&](ValueId id) { request["fetch"].push_back(labelOf(model, id)); });
    std::string bytes;
    Message::to_cbor(std::exchange(request, {}), bytes);

    const ChildResult child = ChildProcess(siblingProgram("graphstep-engine"), bytes).finish(engine.limit);
    const std::shared_ptr<const Message> reply = child.output ? replyIn(*child.output) : nullptr;
    std::vector<EngineRun> runs(inputs.size(), interpret(engine, child, reply.get()));
    for (std::size_t i = 0; runs.front().isFinished() && i < runs.size() * fetched.size(); ++i) {
        runs[i / fetched.size()].values[fetched[i % fetched.size()]] = [reply, i, file = child.output] {
            return decode(reply->at("values").at(i), file);
        };
    }
    return runs;
}

double outputDistance(const Graph& graph, const EngineRun& reference, const EngineRun& other) {
    if (!reference.isFinished() || !other.isFinished()) {
        return std::numeric_limits<double>::infinity();
    }
    const std::vector<bool> isRandom = randomValues(graph);
    double largest = 0;
    for (const ValueId id : graph.outputs) {
        if (const Value value = reference.value(id); !value.isAbsent() && !isRandom[id]) {
            largest = std::max(largest, measure(value, other.value(id)).relative);
        }
    }
    return largest;
}

}  // namespace graphstep
