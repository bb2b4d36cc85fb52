#include "app/gui/debug/run_notices.h"

#include <QFileInfo>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/weights_file.h"
#include "app/gui/shell/file_choosers.h"
#include "core/base/text.h"
#include "core/graph/node_notes.h"
#include "core/graph/unread.h"
#include "executors/inputs/given_values.h"
#include "viewers/widgets.h"

namespace graphstep {

namespace {

QString firstOf(const std::vector<std::string>& parts) {
    return qs(parts.size() > 1 ? text("{}, and {} more", parts.front(), parts.size() - 1) : parts.front());
}

}  // namespace

RunNotices::RunNotices(Debugger& debugger) : debugger_(debugger) {
    connect(&debugger, &Debugger::modelChanged, this, &RunNotices::showModel);
    connect(&debugger, &Debugger::snapshotChanged, this, &RunNotices::showStop);
    connect(&debugger, &Debugger::failed, this,
            [this](const QString& message) { post("failure", {Severity::Error, message}); });
    connect(&debugger, &Debugger::startFailed, this, [this](const QString& message) {
        post("failure",
             {Severity::Error, "The run cannot start. " + message, {{"Inputs…", [this] { emit inputsRequested(); }}}});
    });
}

void RunNotices::showModel() {
    dismissAll();
    lastDump_.clear();
    shownNotes_.clear();
    const ModelPointer& model = debugger_.model();
    if (!model) {
        return;
    }
    if (const std::optional<TraceOrigin>& trace = debugger_.facts().trace) {
        showTrace(*trace);
        return;
    }
    const Notice::Button problems{"Show Problems", [this] { emit problemsRequested(); }};
    if (!model->missingWeightsFile.empty()) {
        post("model",
             {Severity::Warning,
              "This model needs its weights to run, and there is no file " + qs(model->missingWeightsFile) + '.',
              {{"Locate…", [this] { askForWeights(); }}}});
    } else if (!model->cannotRun.empty()) {
        post("model", {model->hasErrors() ? Severity::Error : Severity::Note,
                       "This model can be viewed but not run: " + qs(model->cannotRun),
                       model->hasErrors() ? std::vector{problems} : std::vector<Notice::Button>()});
    }
    if (model->cannotRun.empty()) {
        showObstacles(problems);
    }
    showWeightsFile();
    showSignatures();
}

void RunNotices::askForWeights() {
    const QString path = debugger_.facts().path;
    if (const QString weights = chooseFile(this, "Choose the Weights", "All files (*)"); !weights.isEmpty()) {
        debugger_.open(path, weights);
    }
}

void RunNotices::showWeightsFile() {
    const std::string& path = debugger_.remembered().weightsPath;
    if (!path.empty()) {
        const std::string doubt = weightsDoubt(debugger_.facts().totals, path);
        post("weights",
             {doubt.empty() ? Severity::Note : Severity::Warning,
              qs("The weights come from " + path + ". " + doubt).trimmed(),
              {{"Change…", [this] { askForWeights(); }}, {"Forget", [this] { debugger_.forgetWeightsFile(); }}}});
    }
}

void RunNotices::showSignatures() {
    constexpr std::size_t mostButtons = 6;
    const Model& model = *debugger_.model();
    const std::string open(notes::find(model.metadata, notes::signature));
    Notice notice{Severity::Note, "This model has several entry points. " +
                                      qs(open.empty() ? "Its first subgraph" : "The signature '" + open + "'") +
                                      " is open."};
    for (const std::string& name : notes::signaturesOf(model)) {
        if (name != open && notice.buttons.size() < mostButtons) {
            notice.buttons.push_back({"Open " + qs(printable(name)).replace('&', "&&"),
                                      [this, name, path = qs(model.path)] { debugger_.open(path, {}, name); }});
        }
    }
    if (!notice.buttons.empty()) {
        post("signatures", notice);
    }
}

void RunNotices::showObstacles(const Notice::Button& problems) {
    QStringList operators;
    std::vector<std::string> unread;
    for (const UnsupportedOperator& entry : debugger_.facts().unsupported) {
        if (entry.isUnreadPart) {
            unread.push_back(entry.op);
        } else {
            operators << qs(entry.op);
        }
    }
    if (!operators.empty()) {
        post("operators",
             {Severity::Warning,
              "The run will stop early. The model has " + qs(counted(operators.size(), "unsupported operator")) + ": " +
                  operators.join(", ") + '.',
              {problems}});
    }
    if (!unread.empty()) {
        post("unread", {Severity::Warning,
                        "The run will stop early. graphstep does not read " + firstOf(unread) + '.',
                        {runAnyway(), problems}});
    } else if (const std::vector<std::string> ignored = ignoredParts(debugger_.model()->graph); !ignored.empty()) {
        post("unread", {Severity::Warning, "The numbers may be wrong: this run ignores " + firstOf(ignored) + '.'});
    }
}

Notice::Button RunNotices::runAnyway() {
    return {"Run Anyway", [this] { debugger_.runLeniently(); }};
}

void RunNotices::showTrace(const TraceOrigin& trace) {
    const auto locate = [this, path = debugger_.facts().path] {
        if (const QString model = chooseFile(this, "Locate the Model", modelFiles()); !model.isEmpty()) {
            debugger_.open(path, model);
        }
    };
    const bool hasModel = !trace.modelPath.empty();
    const auto openModel = [this, path = qs(trace.modelPath)] { debugger_.open(path); };
    post("trace",
         {Severity::Note,
          "A saved run of " + QFileInfo(qs(hasModel ? trace.modelPath : trace.recordedModelPath)).fileName() +
              (trace.engine.empty() ? "" : " on " + qs(trace.engine)) +
              (trace.hasElements ? "" : ", with statistics but no elements") +
              (hasModel ? ". " : ". Without the model, the graph is rebuilt from the steps. ") +
              "Breakpoints, edits, Explain and running on need a live run.",
          {hasModel ? Notice::Button{"Open the Model", openModel} : Notice::Button{"Locate the Model…", locate}}});
    if (!trace.problems.empty()) {
        post("model", {Severity::Warning, sentence(join(trace.problems, "; "))});
    }
}

void RunNotices::showStop() {
    dismiss("failure");
    dismiss("stop");
    dismiss("open");
    if (debugger_.snapshot()->stop.reason == StopReason::Start) {
        dismiss("dropped");
    }
    if (shownNotes_ != debugger_.inputNotes()) {
        shownNotes_ = debugger_.inputNotes();
        dismiss("inputs");
        if (!shownNotes_.empty()) {
            post("inputs", {Severity::Note, sentence(join(shownNotes_, "; "))});
        }
    }
    const Stop& stop = debugger_.snapshot()->stop;
    if (debugger_.isTrace()) {
        if (stop.reason > StopReason::Step && stop.reason != StopReason::Finished && !stop.message.empty()) {
            post("stop", {Severity::Warning, "The run ended here. " + sentence(stop.message)});
        }
    } else if (stop.reason == StopReason::NaN || stop.reason == StopReason::Inf) {
        post("stop", {Severity::Warning,
                      qs(stop.node) + (stop.reason == StopReason::NaN ? " made a NaN." : " made an infinity."),
                      {{"Explain", [this] { emit explainRequested(); }}}});
    } else if (stop.reason == StopReason::Error || stop.reason == StopReason::Unsupported) {
        Notice notice{Severity::Error, sentence(stop.message)};
        if (const Node* node = debugger_.snapshot()->current();
            node != nullptr && stop.reason == StopReason::Unsupported) {
            notice = {Severity::Warning, "Stopped at " + qs(node->name) + ": graphstep cannot run " +
                                             qs(describeOperator(*node)) +
                                             ". To go on, supply its outputs from another engine's dump."};
            if (const std::vector<std::string> unread = unreadParts(*node); !unread.empty()) {
                dismiss("unread");
                notice.message = "Stopped at " + qs(node->name) + ": graphstep does not read " + firstOf(unread) +
                                 ". Ignoring that may give wrong numbers.";
                notice.buttons.push_back(runAnyway());
            }
        }
        if (!lastDump_.isEmpty()) {
            notice.buttons.push_back({"Use " + QFileInfo(lastDump_).fileName(), [this] { supplyFrom(lastDump_); }});
        }
        notice.buttons.push_back(
            {"Supply Outputs…", [this] { supplyFrom(chooseFile(this, "Supply Outputs", tensorFiles)); }});
        post("stop", notice);
    }
}

void RunNotices::supplyFrom(const QString& path) {
    if (path.isEmpty()) {
        return;
    }
    lastDump_ = path;
    debugger_.supply(
        "Outputs from " + QFileInfo(path).fileName(),
        [file = path.toStdString()](const Graph& graph, const Node& node) { return readOutputs(file, graph, node); });
}

}  // namespace graphstep
