#include <algorithm>
#include <filesystem>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/run_samples.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/base/text.h"
#include "core/formats/onnx/value_files.h"
#include "core/graph/model_lookup.h"
#include "core/graph/python_source.h"
#include "core/graph/unread.h"
#include "core/trace/json.h"
#include "core/trace/summary_json.h"
#include "core/trace/trace_writer.h"
#include "executors/engines/engine_batch.h"
#include "executors/opening.h"

namespace graphstep::cli {
namespace {

bool isFolder(const std::string& path) {
    return path.ends_with('/') || std::filesystem::is_directory(path);
}

/// Before the run, which may be long, and before any of them is written.
void checkOutputPaths(const Model& model, const Arguments& arguments) {
    std::vector<std::string> paths{arguments.saveOutputs, arguments.saveTensors, arguments.tracePath};
    if (arguments.trace.withTensors) {
        paths.push_back(tensorsPathOf(arguments.tracePath));
    }
    for (std::size_t i = 0; isFolder(arguments.saveOutputs) && i < model.graph.outputs.size(); ++i) {
        paths.push_back(text("{}/output_{}.pb", arguments.saveOutputs, i));
    }
    requireSeparateOutputs(paths);
}

void saveOutputs(const Model& model, const Values& outputs, const std::string& path) {
    const Graph& graph = model.graph;
    if (isFolder(path)) {
        std::vector<FolderFile> files;
        onnxformat::addTestData(files, "output", graph, graph.outputs, outputs);
        writeFolder(path, "outputs", files);
        return;
    }
    if (fileExtension(path) == ".npy") {
        if (outputs.size() != 1) {
            fail(ErrorKind::InvalidInput, "a .npy holds one array, and the model has {}; use .npz",
                 counted(std::ssize(outputs), "output"));
        }
        writeNpy(path, outputs[0].tensor());
        return;
    }
    std::vector<NamedValue> named;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (graph.outputs[i] == noValue) {
            continue;
        }
        for (const std::string& name : graph.value(graph.outputs[i]).names) {
            named.push_back({name, outputs[i]});
        }
    }
    writeNpz(path, named);
}

BatchOptions optionsOf(const Model& model, const Arguments& arguments) {
    BatchOptions options{.tracePath = arguments.tracePath,
                         .trace = arguments.trace,
                         .tensorsPath = arguments.saveTensors,
                         .tensorFilter = arguments.tensorFilter,
                         .seed = arguments.feeds.seed};
    for (const std::string& rule : arguments.breakOn) {
        const Breakpoint& breakpoint = options.breakpoints.emplace_back(parseBreakpoint(rule));
        if (!breakpoint.node.empty()) {
            requireNodeOrLine(model, breakpoint.node);
        }
    }
    if (!arguments.supply.empty()) {
        for (NamedValue& named : readTensorFile(arguments.supply, typesIn(model.graph))) {
            options.supplied[named.name] = std::move(named.value);
        }
    }
    return options;
}

void report(const Model& model, const BoundInputs& inputs, const BatchResult& result, bool asJson) {
    Json json{{"stop", toJson(result.stop)},   {"engine", result.engine.empty() ? "reference" : result.engine},
              {"steps", result.steps},         {"operator_us", result.operatorUs},
              {"synthetic", inputs.synthetic}, {"ignored", ignoredParts(model.graph)},
              {"outputs", Json::array()}};
    std::vector<std::vector<std::string>> rows;
    for (std::size_t i = 0; i < result.outputs.size(); ++i) {
        if (const ValueId id = model.graph.outputs[i]; id != noValue) {
            const ValueSummary summary = summarize(result.outputs[i]);
            json["outputs"].push_back(toJson(model.graph.value(id).name(), summary));
            rows.push_back({model.graph.value(id).name(), describe(summary), figuresOf(summary)});
        }
    }
    const Stop& stop = result.stop;
    if (asJson) {
        printJson(jsonText(json, 2));
    } else if (stop.reason == StopReason::Finished) {
        print(result.engine.empty()
                  ? text("Finished: {}, {} in operators", counted(result.steps, "step"), duration(result.operatorUs))
                  : text("Finished: {} in {}", duration(result.operatorUs), result.engine));
        printTable(rows);
    } else if (stop.reason == StopReason::NaN || stop.reason == StopReason::Inf ||
               stop.reason == StopReason::Breakpoint) {
        const std::string_view what = stop.reason == StopReason::NaN   ? "First NaN"
                                      : stop.reason == StopReason::Inf ? "First infinity"
                                                                       : "Stopped";
        print(text("{} at {}, after {}: {}", what, stop.node, counted(result.steps, "step"), stop.message));
    }
}

}  // namespace

ExitCode run(const Arguments& arguments) {
    const ModelPointer model =
        modelToRun(openModel(arguments.model, arguments.feeds.weights, arguments.feeds.signature), arguments);
    const BatchOptions options = optionsOf(*model, arguments);
    const Engine engine = engineOf(arguments.engine, arguments);
    if (!engine.isReal()) {
        requireSupported(*model, options.supplied);
    }
    if (!arguments.samples.empty()) {
        return runSamples(*model, options.breakpoints, arguments);
    }
    const BoundInputs inputs = bindInputs(*model, loadFeeds(*model, arguments.feeds));
    checkOutputPaths(*model, arguments);
    for (const Diagnostic& diagnostic : model->diagnostics) {
        if (diagnostic.severity == Severity::Error) {
            printNote(text("the model is invalid; 'graphstep check' lists every fault. The first: {}{}{}",
                           diagnostic.node, diagnostic.node.empty() ? "" : ": ", diagnostic.message));
            break;
        }
    }
    reportInputs(*model, inputs);

    const BatchResult result = runBatchOn(engine, *model, inputs, options, Progress().control());
    if (result.stop.reason == StopReason::Finished && !arguments.saveOutputs.empty()) {
        saveOutputs(*model, result.outputs, arguments.saveOutputs);
    }
    report(*model, inputs, result, arguments.json);
    std::ranges::for_each(result.notes, printNote);
    switch (result.stop.reason) {
        case StopReason::Finished:
            return Done;
        case StopReason::Paused:
            printError("interrupted at " + result.stop.node);
            return Interrupted;
        case StopReason::Unsupported:
            printError(result.stop.message);
            return CouldNot;
        case StopReason::Error:
            printError(result.stop.message);
            if (!inputs.synthetic.empty()) {
                printNote(
                    "generated inputs may not suit this model; feed real ones, or set their sizes with --shape or "
                    "--dim");
            }
            return Finding;
        default:
            return Finding;
    }
}

}  // namespace graphstep::cli
