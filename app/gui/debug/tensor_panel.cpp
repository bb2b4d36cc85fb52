#include "app/gui/debug/tensor_panel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QInputDialog>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>
#include <numeric>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/quantizer_steps.h"
#include "app/gui/debug/value_lookup.h"
#include "app/gui/shell/file_choosers.h"
#include "core/graph/value_meaning.h"
#include "core/tensor/convert.h"
#include "executors/inputs/given_values.h"
#include "viewers/tensor/input_picture.h"
#include "viewers/tensor/value_layout.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr auto nothingSelected = "Click a node or an edge to see its tensor.";

QWidget* chooserRow(const QString& title, QSpinBox* number, QLabel* explanation) {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins(8, 0, 4, 4);
    explanation->setWordWrap(false);
    explanation->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    number->setAccessibleName(title);
    layout->addWidget(plainLabel(title));
    layout->addWidget(number);
    layout->addWidget(explanation, 1);
    row->hide();
    return row;
}

void setSilently(QSpinBox* number, std::size_t value, std::size_t count) {
    const QSignalBlocker blocker(number);
    number->setRange(0, std::max(0, int(count) - 1));
    if (number->value() != int(value)) {
        number->setValue(int(value));
    }
}

/// The tensors in a value at any depth, each with its path.
void flatten(const Value& value, const QString& path, std::vector<std::pair<QString, Tensor>>& tensors) {
    if (value.isTensor()) {
        tensors.emplace_back(path, value.tensor());
        return;
    }
    for (std::size_t i = 0; !value.isAbsent() && i < value.items().size(); ++i) {
        const QString step = value.kind() != ValueKind::Map ? QString("[%1]").arg(i) : i == 0 ? ".keys" : ".values";
        flatten(value.items()[i], path + step, tensors);
    }
}

}  // namespace

struct TensorPanel::Fetched {
    Value value;
    std::shared_ptr<const ValueSummary> summary;  ///< A trace may have it without the value.
    std::optional<Quantization> quantization;
    std::optional<QuantizerSteps> steps;
    TensorLayout layout = TensorLayout::Unknown;
    std::vector<FrameRecord> frames;
    bool nonFinite = false;
    std::size_t occurrence = 0;
    std::size_t occurrences = 0;
    bool isLatest = true;  ///< The value at the cursor, which is the only one that can be changed or explained.
    std::string place;

    static Fetched read(RunHistory* history, const GraphSelection& target, std::optional<std::size_t> chosen,
                        const std::vector<FrameRecord>& pass) {
        const auto latest = [&](ValueId id) {
            const ValueInfo& info = target.graph->value(id);
            const bool loadable = info.weight && info.weight->availability() != Weight::Availability::Elided;
            return history != nullptr ? history->value(info) : loadable ? Value(info.weight->load()) : Value();
        };
        Fetched result;
        const ValueInfo& info = target.graph->value(target.value);
        const std::vector<Occurrence> all = history != nullptr ? history->occurrences(info) : std::vector<Occurrence>();
        const std::size_t visible =
            std::ranges::count_if(all, [&](const Occurrence& one) { return one.step <= history->cursor(); });
        if (const auto inPass = std::ranges::find(all, pass, &Occurrence::frames);
            !chosen && !pass.empty() && inPass != all.end()) {
            chosen = inPass - all.begin();
        }
        result.occurrences = all.size();
        result.layout = layoutOf(*target.graph, target.value);
        result.isLatest = !chosen || *chosen + 1 == visible || *chosen >= all.size();
        result.occurrence = result.isLatest ? std::max<std::size_t>(visible, 1) - 1 : *chosen;
        result.value = chosen && *chosen < all.size() ? history->value(info, *chosen) : latest(target.value);
        if (!all.empty() && (visible > 0 || !result.isLatest)) {
            result.summary = all[result.occurrence].summary;
        }
        result.frames = all.empty() ? std::vector<FrameRecord>() : all[result.occurrence].frames;
        result.place = describe(result.frames);
        if (result.place.empty()) {
            result.place = result.occurrence == 0 ? "before your edits" : "as you edited it";
        }
        if (result.value.isTensor()) {
            // A scale that is computed may differ between iterations, and only its latest value is at hand.
            const auto read = [&](ValueId id) {
                return result.isLatest || target.graph->value(id).weight ? latest(id) : Value();
            };
            result.quantization = quantizationOf(info, read);
            result.steps = stepsAround(*target.graph, target.value, read);
            const std::optional<Statistics> stats = !all.empty() && all[result.occurrence].summary
                                                        ? all[result.occurrence].summary->stats
                                                        : statistics(result.value.tensor());
            result.nonFinite = stats && stats->nan + stats->inf > 0;
        }
        return result;
    }
};

TensorPanel::TensorPanel(Debugger& debugger) : debugger_(debugger) {
    explain_ = new QPushButton("Explain");
    explain_->setObjectName("explain");
    explain_->setIcon(Theme::icon("break-nan", &ThemeColors::nan));
    connect(explain_, &QPushButton::clicked, this, [this] { emit explainRequested(value_); });
    addTitleWidget(explain_);
    compute_ = new QPushButton(Theme::icon("run", &ThemeColors::success), "Compute");
    compute_->setToolTip("Run until this tensor has its value");
    connect(compute_, &QPushButton::clicked, this, [this] { debugger_.compute(value_); });
    addMessageWidget(compute_);
    connect(this, &TensorViewer::labelsRequested, this, [this] {
        useLabels(chooseFile(this, "Choose the Labels", "Labels (*.txt *.json *.csv *.names *.labels);;All files (*)"));
    });
    auto* decimals = findChild<QComboBox*>("decimals");
    decimals->setCurrentIndex(std::max(0, decimals->findData(settings::value("view/decimals").toInt())));
    connect(decimals, &QComboBox::activated, this,
            [decimals] { settings::setValue("view/decimals", decimals->currentData().toInt()); });
    const auto add = [this](const char* icon, const QString& title) {
        auto* action = new QAction(Theme::icon(icon), title, this);
        action->setObjectName(QString(icon) + "Tensor");
        addTitleWidget(toolButton(action));
        return action;
    };
    replace_ = add("edit", "Replace this tensor from a file. To change one element, double-click it.");
    connect(replace_, &QAction::triggered, this,
            [this] { replaceFromFile(chooseFile(this, "Replace Tensor", tensorFiles)); });
    watch_ = add("watch", "Add to the watches");
    connect(watch_, &QAction::triggered, this, [this] { emit watchRequested(value_); });
    pin_ = add("pin", "Keep showing this tensor while stepping");
    pin_->setCheckable(true);

    occurrence_ = new QSpinBox;
    occurrence_->setObjectName("occurrence");
    occurrenceLabel_ = tintedLabel();
    occurrenceRow_ = chooserRow("Pass", occurrence_, occurrenceLabel_);
    addRow(occurrenceRow_);
    connect(occurrence_, &QSpinBox::valueChanged, this, [this](int chosen) { fetch(chosen); });
    item_ = new QSpinBox;
    itemLabel_ = tintedLabel();
    itemRow_ = chooserRow("Item", item_, itemLabel_);
    addRow(itemRow_);
    connect(item_, &QSpinBox::valueChanged, this, &TensorPanel::presentItem);
    connect(this, &TensorViewer::elementActivated, this, &TensorPanel::editElement);

    // The tensor of before must not pass for the one asked for, but a quick answer should not flicker.
    slowFetch_.setSingleShot(true);
    slowFetch_.setInterval(250);
    connect(&slowFetch_, &QTimer::timeout, this,
            [this] { reset(debugger_.isBusy() ? "Waiting for the run to stop…" : "Loading…"); });
    connect(&debugger, &Debugger::modelChanged, this, &TensorPanel::followModel);
    connect(&debugger, &Debugger::snapshotChanged, this, [this] {
        chosenPass_.clear();
        fetchBackdrop();
    });
    showValue({});
}

void TensorPanel::followModel() {
    pin_->setChecked(false);
    explain_->setEnabled(!debugger_.isTrace());
    explain_->setToolTip(debugger_.isTrace() ? needsLiveRun : "Find where this NaN or infinity arose");
    replace_->setToolTip(debugger_.isTrace() ? needsLiveRun : QString());
    chosenPass_.clear();
    showValue({});
    backdropHash_.reset();
    setBackdrop({});
    setLabels(nullptr);
    emit labelsChanged(nullptr);
    if (const QString labels = qs(debugger_.remembered().labelsPath); QFileInfo::exists(labels)) {
        readLabels(labels, false);
    }
}

void TensorPanel::useLabels(const QString& path) {
    if (!path.isEmpty()) {
        readLabels(QFileInfo(path).absoluteFilePath(), true);
    }
}

void TensorPanel::readLabels(const QString& path, bool isNewChoice) {
    debugger_.query("labels", [this, path, isNewChoice](RunHistory*) {
        return [this, path, isNewChoice, labels = ClassLabels::read(path)] {
            if (isNewChoice) {
                debugger_.rememberLabelsFile(path);
            }
            setLabels(labels);
            emit labelsChanged(labels);
        };
    });
}

void TensorPanel::fetchBackdrop() {
    constexpr int longestSide = 1024;
    constexpr std::int64_t fewestPixels = 64;
    const Snapshot& run = *debugger_.snapshot();
    const Graph& graph = run.model->graph;
    for (const ValueId id : graph.requiredInputs()) {
        const ValueSummary* input = run.summary(graph, id);
        if (input == nullptr || input->kind != ValueKind::Tensor || !isPictureShape(input->shape) ||
            elementCount(input->shape) < fewestPixels) {
            continue;
        }
        if (std::exchange(backdropHash_, input->hash) != input->hash) {
            const bool isBgr = debugger_.remembered().inputs.image.bgr;
            debugger_.query(
                "backdrop",
                [this, isBgr, info = &graph.value(id)](RunHistory* history) {
                    const Value value = history->value(*info);
                    const QImage picture = value.isTensor() ? pictureOf(value.tensor(), longestSide) : QImage();
                    return [this, image = isBgr ? picture.rgbSwapped() : picture] { setBackdrop(image); };
                },
                [](const Error&) {});
        }
        return;
    }
}

bool TensorPanel::isPinned() const {
    return pin_->isChecked() && value_.isValue();
}

void TensorPanel::reset(const QString& message, const QString& title) {
    slowFetch_.stop();
    setMessage(message, title.isEmpty() && value_.isValue() ? qs(value_.graph->value(value_.value).name()) : title);
    setBadge({});
    content_ = {};
    explain_->hide();
    compute_->hide();
    itemRow_->hide();
    replace_->setEnabled(false);
}

void TensorPanel::showValue(const GraphSelection& value, std::optional<Shape> element) {
    value_ = value;
    keepsGraphAlive_ = debugger_.snapshot();
    wantedElement_ = std::move(element);
    watch_->setEnabled(value.isValue());
    pin_->setEnabled(value.isValue());
    if (!value.isValue()) {
        debugger_.query("tensor", [](RunHistory*) { return Debugger::Reply(); });
        occurrenceRow_->hide();
        reset(nothingSelected);
        return;
    }
    fetch({});
}

void TensorPanel::showWeight(const QString& title, const Weight::Pointer& weight) {
    showValue({});
    reset("Loading…", title);
    debugger_.query(
        "tensor",
        [this, title, weight](RunHistory*) {
            return [this, title, tensor = weight->load()] { setTensor(tensor, title); };
        },
        [this, title](const Error& error) { reset(sentence(error.what()), title); });
}

void TensorPanel::refresh() {
    if (value_.isValue()) {
        fetch({});
    }
}

void TensorPanel::fetch(std::optional<std::size_t> occurrence) {
    if (!slowFetch_.isActive()) {
        slowFetch_.start();
    }
    replace_->setEnabled(false);
    const auto read = [this, target = value_, occurrence, pass = chosenPass_,
                       alive = keepsGraphAlive_](RunHistory* history) {
        return [this, occurrence, fetched = Fetched::read(history, target, occurrence, pass)] {
            if (occurrence) {
                chosenPass_ = fetched.isLatest ? std::vector<FrameRecord>() : fetched.frames;
            }
            present(fetched);
        };
    };
    debugger_.query("tensor", read, [this](const Error& error) { reset(sentence(error.what())); });
}

void TensorPanel::present(const Fetched& fetched) {
    slowFetch_.stop();
    const ValueInfo& info = value_.graph->value(value_.value);
    occurrenceRow_->setVisible(fetched.occurrences > 1);
    setSilently(occurrence_, fetched.occurrence, fetched.occurrences);
    occurrenceLabel_->setText(QString("of 0 to %1: ").arg(occurrence_->maximum()) + qs(fetched.place));
    occurrenceLabel_->setToolTip(plainToolTip(qs(fetched.place)));
    if (fetched.value.isAbsent()) {
        presentAbsence(fetched);
        return;
    }
    compute_->hide();
    content_ = fetched.value;
    contentSteps_ = fetched.steps;
    contentLayout_ = fetched.layout;
    contentQuantization_ = fetched.quantization;
    const SnapshotPointer& run = debugger_.snapshot();
    const bool isEdited = fetched.isLatest && run && std::ranges::any_of(debugger_.edits(), [&](const RunEdit& edit) {
                              return edit.subject == value_ && edit.cursor <= run->cursor && fetched.frames.empty();
                          });
    setBadge(isEdited ? "edited" : run && std::ranges::count(run->synthetic, info.name()) > 0 ? "generated" : "");
    explain_->setVisible(fetched.nonFinite && fetched.isLatest && debugger_.canStep());
    replace_->setEnabled(content_.isTensor() && fetched.isLatest && debugger_.canRun());
    presentItem();
    if (const auto element = std::exchange(wantedElement_, {}); element && std::ssize(*element) == tensor().rank()) {
        const Shape strides = stridesOf(tensor().shape());
        goToElement(std::inner_product(element->begin(), element->end(), strides.begin(), std::int64_t{0}));
    }
}

void TensorPanel::presentAbsence(const Fetched& fetched) {
    const Snapshot* run = debugger_.snapshot().get();
    if (debugger_.isTrace() && fetched.summary) {
        reset(
            "The trace holds this tensor's statistics, but not its elements. A trace that is exported with its tensors "
            "has them.");
        setSummary(*fetched.summary);
    } else if (debugger_.isTrace()) {
        reset(fetched.occurrences == 0 ? "The trace does not hold this tensor."
                                       : "Not computed yet at this step of the trace.");
    } else if (!debugger_.canRun()) {
        reset("This model cannot run, so this tensor has no value.");
    } else if (run != nullptr && run->current() == nullptr) {
        reset("The run has ended without computing this tensor.");
    } else {
        reset("Not computed yet.");
        compute_->show();
    }
}

void TensorPanel::presentItem() {
    const QString title = qs(value_.graph->value(value_.value).name());
    std::vector<std::pair<QString, Tensor>> tensors;
    flatten(content_, title, tensors);
    itemRow_->setVisible(!content_.isTensor() && !tensors.empty());
    if (tensors.empty()) {
        setMessage(sentence(describe(content_)), title);
        return;
    }
    setSilently(item_, std::min<std::size_t>(item_->value(), tensors.size() - 1), tensors.size());
    itemLabel_->setText(qs(describe(content_)));
    setTensor(tensors[item_->value()].second, tensors[item_->value()].first, contentQuantization_, contentLayout_,
              contentSteps_);
}

void TensorPanel::replaceFromFile(const QString& path) {
    if (path.isEmpty() || !value_.isValue()) {
        return;
    }
    debugger_.replace(value_, "Replaced from " + QFileInfo(path).fileName(),
                      [info = &value_.graph->value(value_.value), file = path.toStdString()](const Tensor&) {
                          return readReplacement(file, *info).tensor();
                      });
}

void TensorPanel::editElement(std::int64_t index) {
    if (!replace_->isEnabled() || index >= tensor().size()) {
        return;
    }
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Change Element");
    dialog->setLabelText("<p>New value of <b>" + title().left(80).toHtmlEscaped() + "</b>" +
                         qs(describe(unravel(index, tensor().shape()))) + ". The run will go on from it.</p>");
    dialog->setTextValue(qs(elementText(tensor(), index)));
    connect(&debugger_, &Debugger::modelChanged, dialog, &QDialog::reject);
    connect(&debugger_, &Debugger::snapshotChanged, dialog, &QDialog::reject);
    connect(
        dialog, &QInputDialog::textValueSelected, this,
        [this, value = value_, index, place = qs(describe(unravel(index, tensor().shape())))](const QString& written) {
            debugger_.replace(
                value, place + " = " + written.trimmed(),
                [index, number = written.toStdString()](const Tensor& old) { return withElement(old, index, number); });
        });
    dialog->open();
}

}  // namespace graphstep
