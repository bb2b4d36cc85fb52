#include "core/trace/trace_reader.h"

#include <algorithm>
#include <charconv>
#include <istream>
#include <sstream>
#include <streambuf>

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

void addStep(const Json& json, const StepSink& sink) {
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
    std::vector<std::string> keys;
    for (const Json& output : json.at("outputs")) {
        step.outputs.push_back(outputOf(output));
        keys.push_back(output.value("key", ""));
    }
    sink(std::move(step), std::move(keys));
}

/// A mapping would leave the whole file in memory.
class Pieces : public std::streambuf {
public:
    explicit Pieces(const InputFile& file) : file_(file), piece_(std::size_t{1} << 16) {}

private:
    int_type underflow() override {
        throwIfCancelled();
        const std::int64_t count = std::min(std::ssize(piece_), file_.size() - offset_);
        file_.read(offset_, std::as_writable_bytes(std::span(piece_).first(count)));
        offset_ += count;
        setg(piece_.data(), piece_.data(), piece_.data() + count);
        return count > 0 ? traits_type::to_int_type(piece_[0]) : traits_type::eof();
    }

    const InputFile& file_;
    std::vector<char> piece_;
    std::int64_t offset_ = 0;
};

SavedTrace parseTrace(std::istream& stream, const std::string& path, const StepSink& sink) {
    SavedTrace trace;
    const StepSink keep = [&](StepRecord step, std::vector<std::string> keys) {
        trace.steps.push_back(std::move(step));
        trace.outputKeys.push_back(std::move(keys));
    };
    std::string section;
    // Each step is converted as it ends and then dropped, so a long trace is never held as JSON.
    const Json head = Json::parse(stream, [&](int depth, Json::parse_event_t event, Json& parsed) {
        if (depth > deepestNesting) {
            fail(ErrorKind::Limit, "the JSON is nested more than {} deep", deepestNesting);
        }
        if (depth == 1 && event == Json::parse_event_t::key) {
            section = parsed;
        } else if (depth == 1 && section == "schema" && parsed != traceSchema) {
            fail(ErrorKind::Unsupported, "the trace is {}, and this graphstep reads {}", jsonText(parsed), traceSchema);
        } else if (depth == 2 && section == "steps" && event == Json::parse_event_t::object_end) {
            addStep(parsed, sink ? sink : keep);
            return false;
        } else if (depth == 1 && section == "traceEvents" && event == Json::parse_event_t::array_start) {
            fail(ErrorKind::Unsupported,
                 "this trace is in Chrome's format, for Perfetto; save it as JSON to read it here");
        }
        return true;
    });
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

SavedTrace readTrace(const std::string& path, const StepSink& sink) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    try {
        if (parseFile(*file, isUtf16)) {
            std::istringstream recoded(parseFile(*file, decodeText));
            return parseTrace(recoded, path, sink);
        }
        Pieces pieces(*file);
        std::istream stream(&pieces);
        return parseTrace(stream, path, sink);
    } catch (const Json::exception& error) {
        throw Error(ErrorKind::InvalidFile, text("the trace is malformed: {}", error.what()), path);
    } catch (const Error& error) {
        throw error.kind() == ErrorKind::Io ? error : error.within(path);
    }
}

}  // namespace graphstep
