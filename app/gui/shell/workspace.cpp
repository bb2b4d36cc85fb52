#include "app/gui/shell/workspace.h"

#include <QDir>
#include <QFileInfo>
#include <algorithm>
#include <span>
#include <utility>

#include "app/gui/shell/examples.h"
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

void Workspace::open(const QStringList& paths) {
    if (paths.isEmpty()) {
        return;
    }
    const TensorStore store = identityOf(paths.front()).store;
    if (paths.size() == 1 && debugger_.canRun() && (store == TensorStore::Npz || store == TensorStore::Safetensors)) {
        useAsInputs(paths.front());
        return;
    }
    // A file manager hands files over in any order, and a model's weights may come with it.
    QStringList files = paths;
    std::ranges::stable_partition(files, [](const QString& path) { return !isData(path); });
    openThen({.path = QFileInfo(files.front()).absoluteFilePath(), .other = {files.value(1)}});
}

void Workspace::openExample(const Example& example) {
    try {
        open(example.unpack());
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
              .other = comparer_.isOpen() ? comparedWith() : Other{auditedWith_},
              .runs = comparer_.isOpen()},
             facts.trace ? qs(facts.trace->modelPath) : QString());
}

void Workspace::close() {
    if (comparer_.isOpen()) {
        comparer_.close();
        emit changed();
    } else if (!auditedWith_.isEmpty()) {
        setAudit({});
        emit changed();
    } else {
        debugger_.close();
    }
}

void Workspace::compareWith(const Other& other) {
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
        openThen({.path = auditedWith_, .other = {debugger_.facts().path}, .runs = true});
    } else {
        startComparison({auditedWith_});
    }
}

void Workspace::openThen(const Sequel& sequel, const QString& companion) {
    sequel_ = sequel;
    debugger_.open(sequel.path, companion);
}

void Workspace::followModel() {
    const Sequel sequel = std::exchange(sequel_, {});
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
    if (!sequel.note.isEmpty()) {
        emit noticed("engine", {Severity::Warning, sequel.note});
    }
    if (!sequel.other.path.isEmpty() && !debugger_.isTrace() && !isPartOf(*debugger_.model(), sequel.other.path)) {
        compareWith(sequel.other);
        if (sequel.runs && !comparer_.isOpen() && !holdsTable()) {
            startComparison(sequel.other);
        }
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

void Workspace::setAudit(const QString& path) {
    auditedWith_ = path;
    emit auditChanged();
}

void Workspace::startComparison(const Other& other) {
    debugger_.interrupt();
    comparer_.start({debugger_.model(), QDir::cleanPath(QFileInfo(other.path).absoluteFilePath()), other.map,
                     debugger_.remembered().inputs, other.engines, other.samples, other.probesGivenInputs});
    emit changed();
}

Workspace::Other Workspace::comparedWith() const {
    const CompareRequest& request = comparer_.request();
    return {request.b, request.map, request.engines, request.samples, request.probesGivenInputs};
}

}  // namespace graphstep
