#include "core/trace/trace_reader.h"

#include <charconv>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/json_integers.h"
#include "core/base/parallel.h"
#include "core/base/parse_file.h"
#include "core/base/text.h"
#include "core/trace/json.h"
#include "core/trace/trace_writer.h"

namespace graphstep {
namespace {

constexpr int deepestNesting = 16;

template <typename Enum>
Enum enumNamed(const std::string& word, Enum last) {
    for (int i = 0; i <= int(last); ++i) {
        if (name(Enum(i)) == word) {
            return Enum(i);
        }
    }
    fail(ErrorKind::InvalidFile, "the trace holds the unknown word '{}'", word);
}

double numberOf(const Json& figures, const char* key) {
    const Json number = figures.value(key, Json("NaN"));
    return number.is_string() ? parseReal(number.get<std::string>()).value_or(std::nan("")) : number.get<double>();
}

OutputRecord outputOf(const Json& json) {
    ValueSummary summary{.kind = enumNamed(json.value("kind", "tensor"), ValueKind::Map),
                         .dtype = dtypeNamed(json.at("dtype").get<std::string>()).value_or(DType::Unknown),
                         .shape = integersIn(json.at("shape"))};
    const std::int64_t count = elementCount(summary.shape);
    summary.byteSize = summary.kind == ValueKind::Tensor ? count * std::int64_t(elementSize(summary.dtype)) : 0;
    const auto hash = json.at("hash").get<std::string>();
    std::from_chars(hash.data(), hash.data() + hash.size(), summary.hash, 16);
    if (json.contains("stats")) {
        const Json& figures = json["stats"];
        const auto counter = [&](const char* key) { return integerIn(figures.value(key, Json(0))); };
        summary.stats = {numberOf(figures, "min"),
                         numberOf(figures, "max"),
                         numberOf(figures, "mean"),
                         numberOf(figures, "std"),
                         count,
                         counter("nan"),
                         counter("inf"),
                         counter("zeros")};
    }
    return {json.at("name"), std::move(summary)};
}

void addStep(const Json& json, SavedTrace& trace) {
    StepRecord step{.node = json.at("node"),
                    .op = json.at("op"),
                    .inputs = json.at("inputs"),
                    .durationUs = json.value("duration_us", 0.0),
                    .supplied = json.value("supplied", false),
                    .ignored = json.value("ignored", std::vector<std::string>())};
    for (const Json& frame : json.at("frames")) {
        const Json iteration = frame.value("iteration", Json());
        step.frames.push_back({frame.at("node"), frame.value("body", ""),
                               iteration.is_null() ? std::nullopt : std::optional(integerIn(iteration))});
    }
    std::vector<std::string>& keys = trace.outputKeys.emplace_back();
    for (const Json& output : json.at("outputs")) {
        step.outputs.push_back(outputOf(output));
        keys.push_back(output.value("key", ""));
    }
    trace.steps.push_back(std::move(step));
}

SavedTrace parseTrace(std::string_view bytes, const std::string& path) {
    SavedTrace trace;
    std::string section;
    // Each step is converted as it ends and then dropped, so a long trace is never held as JSON.
    const Json head = Json::parse(bytes, [&](int depth, Json::parse_event_t event, Json& parsed) {
        if (depth > deepestNesting) {
            fail(ErrorKind::Limit, "the JSON is nested more than {} deep", deepestNesting);
        }
        if (depth == 1 && event == Json::parse_event_t::key) {
            section = parsed;
        } else if (depth == 1 && section == "schema" && parsed != traceSchema) {
            fail(ErrorKind::Unsupported, "the trace is {}, and this graphstep reads {}", jsonText(parsed), traceSchema);
        } else if (depth == 2 && section == "steps" && event == Json::parse_event_t::object_end) {
            throwIfCancelled();
            addStep(parsed, trace);
            return false;
        }
        return true;
    });
    if (head.contains("traceEvents")) {
        fail(ErrorKind::Unsupported, "this trace is in Chrome's format, for Perfetto; save it as JSON to read it here");
    }
    const Json model = head.value("model", Json::object());
    trace.modelPath = model.value("path", "");
    trace.modelSignature = model.value("signature", "");
    trace.modelFormat = model.value("format", "");
    trace.tensorsPath = head.contains("tensors") ? fileBeside(path, head["tensors"]) : "";
    trace.engine = head.value("engine", "");
    trace.synthetic = head.at("synthetic");
    trace.outputs = head.value("outputs", std::vector<std::string>());
    for (const Json& input : head.value("inputs", Json::array())) {
        trace.inputs.push_back(outputOf(input));
        trace.inputKeys.push_back(input.value("key", ""));
    }
    const Json& stop = head.at("stop");
    trace.stop = {enumNamed(stop.at("reason"), StopReason::Finished),
                  stop.at("node").is_null() ? "" : stop["node"].get<std::string>(), stop.value("message", "")};
    return trace;
}

}  // namespace

SavedTrace readTrace(const std::string& path) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    try {
        return parseFile(*file, [&](std::string_view bytes) { return parseTrace(decodeText(bytes), path); });
    } catch (const Json::exception& error) {
        throw Error(ErrorKind::InvalidFile, text("the trace is malformed: {}", error.what()), path);
    } catch (const Error& error) {
        throw error.kind() == ErrorKind::Io ? error : error.within(path);
    }
}

}  // namespace graphstep
