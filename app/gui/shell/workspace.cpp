#include "app/gui/shell/workspace.h"

#include <QDir>
#include <QFileInfo>
#include <algorithm>
#include <span>
#include <utility>

#include "app/gui/debug/dropped_inputs.h"
#include "app/gui/debug/picture_options.h"
#include "app/gui/shell/examples.h"
#include "core/base/text.h"
#include "core/formats/document.h"
#include "core/formats/identify.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

FileIdentity identityOf(const QString& path) {
    try {
        return identify(path.toStdString());
    } catch (const Error&) {
        return {};  // Opening it gives the reason.
    }
}

/// Whether it holds only numbers, and so cannot be the A of a comparison. Raw weights are known only by their name.
bool isData(const QString& path) {
    return path.endsWith(".bin") || path.endsWith("data") || identityOf(path).isDump();
}

bool isOneInput(const QString& path) {
    const FileIdentity identity = identityOf(path);
    return identity.kind == FileKind::Picture || identity.store == TensorStore::Npy ||
           identity.store == TensorStore::OnnxProto;
}

QString absolute(const QString& path) {
    return path.isEmpty() ? path : QFileInfo(path).absoluteFilePath();
}

bool isPartOf(const Model& model, const QString& path) {
    return std::ranges::any_of(model.companionFiles,
                               [&](const std::string& file) { return QFileInfo(qs(file)) == QFileInfo(path); });
}

}  // namespace

Workspace::Workspace() {
    connect(&debugger_, &Debugger::modelShown, this, &Workspace::followModel);
    connect(&debugger_, &Debugger::inputsChanged, this, [this] {
        if (comparer_.isOpen()) {
            startComparison(comparedWith());
        }
    });
    connect(&comparer_, &Comparer::finished, this,
            [this] { settings::addRecentComparison({debugger_.facts().path, comparedWith()}); });
    for (const auto ended : {&Comparer::started, &Comparer::closed}) {
        connect(&comparer_, ended, this, [this] {
            if (repairer_.isOpen()) {
                repairer_.close();
                emit changed();
            }
        });
    }
    connect(&debugger_, &Debugger::openFailed, this, [this](const QString& path, const QString& message) {
        const QString name = QFileInfo(path).fileName();
        emit noticed("open",
                     {Severity::Error, "Cannot open " + (message.contains(name) ? message : name + ": " + message)});
    });
    connect(&watcher_, &QFileSystemWatcher::fileChanged, this, [this](const QString& path) {
        emit noticed(
            "changed",
            {Severity::Note, QFileInfo(path).fileName() + " has changed on disk.", {{"Reload", [this] { reload(); }}}});
    });
}

bool Workspace::holdsTable() const {
    return debugger_.model() && kindOf(*debugger_.model()) == DocumentKind::WeightTable;
}

void Workspace::open(const QStringList& paths, const Options& options) {
    if (paths.isEmpty()) {
        return;
    }
    const TensorStore store = identityOf(paths.front()).store;
    if (paths.size() == 1 && debugger_.canRun() && (store == TensorStore::Npz || store == TensorStore::Safetensors)) {
        useAsInputs(paths.front());
        return;
    }
    if (debugger_.canRun() && std::ranges::all_of(paths, isOneInput)) {
        feed(paths);
        return;
    }
    // A file manager hands files over in any order, and a model's weights may come with it.
    QStringList files = paths;
    std::ranges::stable_partition(files, [](const QString& path) { return !isData(path); });
    Sequel sequel{
        .path = absolute(files.front()),
        .other = {.path = files.value(1), .map = absolute(options.map), .samples = absolute(options.samples)}};
    if (!options.inputs.isEmpty()) {
        sequel.inputs = {.archive = absolute(options.inputs).toStdString()};
    }
    openThen(sequel);
}

void Workspace::openComparison(const RecentComparison& comparison) {
    openThen({.path = comparison.a, .other = comparison.b, .runs = true});
}

void Workspace::openExample(const Example& example) {
    try {
        const QStringList files = example.unpack();
        openThen({.path = files.front(), .other = {files.value(1)}, .picture = example.unpackInput()});
    } catch (const Error& error) {
        emit noticed("open", {Severity::Error, "Cannot unpack the example: " + qs(error.what())});
    }
}

void Workspace::openWithNote(const QString& path, const QString& note) {
    openThen({.path = path, .note = note});
}

void Workspace::reload() {
    const ModelFacts& facts = debugger_.facts();
    openThen({.path = facts.path,
              .other = comparer_.isOpen() ? comparedWith() : CompareChoices{auditedWith_},
              .runs = comparer_.isOpen(),
              .inputs = borrowedInputs()},
             facts.trace ? qs(facts.trace->modelPath) : QString());
}

void Workspace::close() {
    if (repairer_.isOpen()) {
        repairer_.close();
        emit changed();
    } else if (comparer_.isOpen()) {
        comparer_.close();
        emit changed();
    } else if (!auditedWith_.isEmpty()) {
        setAudit({});
        emit changed();
    } else {
        debugger_.close();
    }
}

void Workspace::compareWith(const CompareChoices& other) {
    const bool audits = holdsTable() || kindOfFile(other.path.toStdString()) == DocumentKind::WeightTable;
    setAudit(audits ? QFileInfo(other.path).absoluteFilePath() : QString());
    if (audits && !comparer_.isOpen()) {
        emit changed();
    } else {
        startComparison(other);
    }
}

void Workspace::runAudit() {
    if (holdsTable()) {
        // Inputs are chosen for the open model, so that must be the one with the graph.
        openThen({.path = auditedWith_,
                  .other = {.path = debugger_.facts().path, .map = proposed_.map, .samples = proposed_.samples},
                  .runs = true,
                  .inputs = borrowedInputs()});
    } else {
        startComparison({.path = auditedWith_, .map = proposed_.map, .samples = proposed_.samples});
    }
}

void Workspace::repair(const RepairGoal& goal) {
    repairer_.start(
        {comparer_.request(), repairer_.isOpen() ? repairer_.request().b : comparer_.report()->b.model, goal});
    emit changed();
}

void Workspace::openThen(const Sequel& sequel, const QString& companion) {
    sequel_ = sequel;
    debugger_.open(sequel.path, companion);
}

void Workspace::followModel() {
    const Sequel sequel = std::exchange(sequel_, {});
    proposed_ = {};
    setAudit({});
    comparer_.close();
    watchFiles();
    emit changed();
    if (!debugger_.model()) {
        return;
    }
    settings::addRecentFile(debugger_.facts().path);
    if (sequel.path != debugger_.facts().path) {
        return;
    }
    proposed_ = {.map = sequel.other.map, .samples = sequel.other.samples};
    if (sequel.inputs) {
        debugger_.borrowInputs(*sequel.inputs);
    }
    if (!sequel.picture.isEmpty() && debugger_.remembered().inputs == InputChoices()) {
        const Graph& graph = debugger_.model()->graph;
        debugger_.setInputs(
            {.files = {{graph.value(graph.requiredInputs().front()).name(), sequel.picture.toStdString()}}});
    }
    if (!sequel.note.isEmpty()) {
        emit noticed("engine", {Severity::Warning, sequel.note});
    }
    if (!sequel.other.path.isEmpty() && !debugger_.isTrace() && !isPartOf(*debugger_.model(), sequel.other.path)) {
        compareWith(sequel.other);
        if (sequel.runs && !comparer_.isOpen() && !holdsTable()) {
            startComparison(sequel.other);
        }
        return;
    }
    if (sequel.inputs && debugger_.canRun()) {
        debugger_.start();  // Inputs that do not fit are reported now, and not at the first step.
    }
    if (proposed_ != CompareChoices()) {
        emit noticed("proposed",
                     {Severity::Note, "A map or samples need a second model. File > Compare has them filled in."});
    }
}

void Workspace::watchFiles() {
    if (!watcher_.files().isEmpty()) {
        watcher_.removePaths(watcher_.files());
    }
    if (!debugger_.model()) {
        return;
    }
    watcher_.addPath(debugger_.facts().path);
    constexpr std::size_t mostWatched = 32;
    const std::span companions(debugger_.model()->companionFiles);
    for (const std::string& file : companions.first(std::min(mostWatched, companions.size()))) {
        watcher_.addPath(qs(file));
    }
}

void Workspace::useAsInputs(const QString& archive) {
    InputChoices inputs = debugger_.remembered().inputs;
    inputs.archive = QFileInfo(archive).absoluteFilePath().toStdString();
    inputs.files.clear();
    debugger_.setInputs(inputs);
}

void Workspace::feed(const QStringList& paths) {
    debugger_.interrupt();
    debugger_.query("dropped", [this, paths, model = debugger_.model(),
                                inputs = debugger_.remembered().inputs](RunHistory*) mutable {
        // The files of one drop take the place of those before, and not of each other.
        InputChoices dropped = inputs;
        dropped.files = paths.size() == 1 ? inputs.files : std::map<std::string, std::string>();
        std::vector<std::string> fitting;
        QStringList told;
        for (const QString& path : paths) {
            const std::string file = QFileInfo(path).absoluteFilePath().toStdString();
            fitting = inputsFitting(*model, file, dropped);
            dropped.files[fitting.front()] = file;
            const DType type = model->graph.value(model->graph.findValue(fitting.front())).type().dtype;
            told << QFileInfo(path).fileName() + " feeds '" + qs(fitting.front()) + "'" +
                        (isImageFile(file) ? " (" + describe(inputs.image, type) + ')' : "");
        }
        dropped.files.insert(inputs.files.begin(), inputs.files.end());
        Notice notice{Severity::Note, told.join("; ") + '.'};
        constexpr std::size_t mostChoices = 4;
        for (std::size_t other = 1; paths.size() == 1 && other < std::min(fitting.size(), mostChoices); ++other) {
            InputChoices instead = inputs;
            instead.files[fitting[other]] = dropped.files[fitting.front()];
            notice.buttons.push_back({"Feed " + qs(printable(fitting[other])).left(40) + " Instead",
                                      [this, instead,
                                       message = QFileInfo(paths.front()).fileName() + " feeds '" + qs(fitting[other]) +
                                                 "'."] { useInputs(instead, {Severity::Note, message}); }});
        }
        return [this, dropped, notice] { useInputs(dropped, notice); };
    });
}

void Workspace::useInputs(InputChoices inputs, Notice notice) {
    std::erase_if(inputs.shapes, [&](const auto& entry) { return inputs.files.contains(entry.first); });
    notice.buttons.push_back({"Inputs…", [this] { emit inputsRequested(); }});
    debugger_.setInputs(inputs, [this, notice] { emit noticed("dropped", notice); });
}

void Workspace::setAudit(const QString& path) {
    auditedWith_ = path;
    emit auditChanged();
}

void Workspace::startComparison(const CompareChoices& other) {
    debugger_.interrupt();
    comparer_.start({debugger_.model(), QDir::cleanPath(QFileInfo(other.path).absoluteFilePath()), other.map,
                     debugger_.remembered().inputs, other.engines, other.samples, other.probesGivenInputs,
                     other.outputs});
    emit changed();
}

std::optional<InputChoices> Workspace::borrowedInputs() const {
    return debugger_.hasBorrowedInputs() ? std::optional(debugger_.remembered().inputs) : std::nullopt;
}

CompareChoices Workspace::comparedWith() const {
    if (!comparer_.isOpen()) {
        return proposed_;
    }
    const CompareRequest& request = comparer_.request();
    return {request.b, request.map, request.engines, request.samples, request.probesGivenInputs, request.outputs};
}

}  // namespace graphstep
