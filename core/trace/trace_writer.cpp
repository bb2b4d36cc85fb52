#include "core/trace/trace_writer.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/graph/node_notes.h"
#include "core/platform/streams.h"
#include "core/platform/strings.h"
#include "core/trace/summary_json.h"
#include "core/trace/tensor_keys.h"

namespace graphstep {
namespace {

Json stepToJson(const StepRecord& step) {
    Json json;
    json["node"] = step.node;
    json["op"] = step.op;
    json["frames"] = Json::array();
    for (const FrameRecord& frame : step.frames) {
        json["frames"].push_back({{"node", frame.node},
                                  {"body", frame.body},
                                  {"iteration", frame.iteration ? Json(*frame.iteration) : Json()}});
    }
    json["inputs"] = step.inputs;
    json["duration_us"] = std::round(step.durationUs * 1000) / 1000;
    if (step.supplied) {
        json["supplied"] = true;
    }
    if (!step.ignored.empty()) {
        json["ignored"] = step.ignored;
    }
    json["outputs"] = Json::array();
    for (const OutputRecord& output : step.outputs) {
        json["outputs"].push_back(toJson(output.name, output.summary));
    }
    return json;
}

/// The text of an object, left open for more members.
std::string opened(const Json& object) {
    std::string json = jsonText(object);
    json.back() = ',';
    return json;
}

}  // namespace

std::string tensorsPathOf(const std::string& path) {
    if (isStream(path)) {
        fail(ErrorKind::InvalidInput, "a trace's tensors go into a file beside it, so '{}' must be a file", path);
    }
    return fileExtension(path) == ".npz" ? path + ".npz"
                                         : std::filesystem::path(path).replace_extension(".npz").string();
}

TraceWriter::TraceWriter(const std::string& path, TraceOptions options, const Model& model,
                         const std::vector<NamedValue>& inputs, const std::vector<std::string>& synthetic)
    : options_(std::move(options)), file_(path) {
    Json head{{"schema", traceSchema},
              {"model",
               {{"path", std::filesystem::absolute(model.path).lexically_normal().string()}, {"format", model.format}}},
              {"synthetic", synthetic},
              {"inputs", Json::array()},
              {"outputs", Json::array()}};
    if (const std::string_view signature = notes::find(model.metadata, notes::signature); !signature.empty()) {
        head["model"]["signature"] = signature;
    }
    if (!options_.engine.empty()) {
        head["engine"] = options_.engine;
    }
    if (options_.withTensors) {
        const std::string archive = tensorsPathOf(path);
        tensors_.emplace(archive, arrays::NpzWriter::Naming::Implied);
        head["tensors"] = fileName(archive);
    }
    for (const NamedValue& input : inputs) {
        head["inputs"].push_back(toJson(input.name, summarize(input.value)));
        if (tensors_) {
            head["inputs"].back()["key"] = saveTensor(*tensors_, input.name, {}, input.value);
        }
    }
    for (const ValueId id : model.graph.outputs) {
        head["outputs"].push_back(id != noValue ? model.graph.value(id).name() : std::string());
    }
    if (!options_.nodes.empty() || !options_.ops.empty()) {
        head["filter"] = {{"nodes", options_.nodes}, {"ops", options_.ops}};
    }
    file_.write(options_.format == TraceFormat::Json ? opened(head) + "\n\"steps\":["
                                                     : opened({{"otherData", head}}) + "\n\"traceEvents\":[");
}

bool TraceWriter::keeps(const Node& node) const {
    return passesFilter(options_.nodes, node.name) && passesFilter(options_.ops, node.op);
}

void TraceWriter::add(const StepRecord& step, const Values& values) {
    Json json = stepToJson(step);
    for (std::size_t i = 0; tensors_ && i < values.size(); ++i) {
        json["outputs"][i]["key"] = saveTensor(*tensors_, step.outputs[i].name, step.frames, values[i]);
    }
    if (options_.format == TraceFormat::Chrome) {
        // Operator times are laid end to end, and a node with bodies spans the steps inside it.
        const std::size_t depth = step.frames.size();
        const double start = depth < bodyStartsUs_.size() ? bodyStartsUs_[depth] : clockUs_;
        bodyStartsUs_.resize(depth, start);
        clockUs_ += step.durationUs;
        json = {{"name", step.node},       {"cat", step.op},         {"ph", "X"}, {"pid", 1}, {"tid", 1}, {"ts", start},
                {"dur", clockUs_ - start}, {"args", std::move(json)}};
    }
    file_.write(std::exchange(isFirst_, false) ? "\n" : ",\n");
    file_.write(jsonText(json));
}

void TraceWriter::finish(const Stop& stop) {
    file_.write("\n],\n\"stop\":" + jsonText(toJson(stop)) + "}\n");
    if (tensors_) {
        tensors_->commit();
    }
    file_.commit();
}

}  // namespace graphstep
