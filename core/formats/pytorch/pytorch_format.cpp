#include "core/formats/pytorch/pytorch_format.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/json_integers.h"
#include "core/base/text.h"
#include "core/formats/pytorch/archive.h"
#include "core/formats/pytorch/graph_reader.h"
#include "core/formats/pytorch/pytorch_dialect.h"
#include "core/graph/node_notes.h"
#include "core/graph/samples.h"
#include "core/graph/unread.h"

namespace graphstep::pytorchformat {
namespace {

constexpr std::int64_t oldestSchema = 5;
constexpr std::int64_t newestSchema = 8;

/// Reads the top graph by its signature, which tells the weights from the inputs and the state from the outputs.
class ProgramReader {
public:
    ProgramReader(Model& model, ProgramArchive& archive, const Json& json)
        : model_(model),
          graph_(model.graph),
          archive_(archive),
          graphJson_(member(member(json, "graph_module"), "graph")),
          signature_(member(member(json, "graph_module"), "signature")),
          context_{optionalMember(json, "range_constraints"), model.diagnostics},
          reader_(graph_, graphJson_, context_) {}

    void read() {
        const Json& specs = listIn(member(signature_, "input_specs"));
        const Json& inputs = listIn(member(graphJson_, "inputs"));
        if (specs.size() != inputs.size()) {
            fail(ErrorKind::InvalidFile, "the graph has {}, and its signature describes {}",
                 counted(std::ssize(inputs), "input"), specs.size());
        }
        for (std::size_t i = 0; i < specs.size(); ++i) {
            readInput(tagged(specs[i]), inputs[i]);
        }
        reader_.readNodes();
        model_.listedNodeCount = std::ssize(member(graphJson_, "nodes"));
        for (const ValueId id : graph_.inputs) {
            if (reader_.memory().isWritten(id)) {
                model_.metadata.emplace_back(notes::writtenInput, graph_.value(id).name());
            }
        }
        readOutputs();
        keepState();
        readSamples();
        finishGraph(graph_, model_.diagnostics);
        reportWeights();
    }

private:
    void readInput(const Tagged& spec, const Json& argument) {
        const std::string* name = valueNameIn(argument);
        const ValueId id = name != nullptr ? reader_.values().named(*name) : noValue;
        if (spec.tag == "user_input" || spec.tag == "constant_input") {
            // A number, a string or None that the export fixed is an argument of forward(), and no input.
            arguments_.push_back(id);
            if (id != noValue) {
                graph_.inputs.push_back(id);
            }
        } else if (id != noValue && isAmong(spec.tag, "parameter buffer tensor_constant")) {
            readWeight(id, textIn(member(spec.value, text("{}_name", spec.tag))));
        } else if (id != noValue) {
            refuseWeight(id, text("it is a {}, and not a tensor", spec.tag));
        }
    }

    void readWeight(ValueId id, const std::string& qualifiedName) {
        ValueInfo& value = graph_.values[id];
        if (!reader_.values().declares(qualifiedName)) {
            value.names.insert(value.names.begin(), qualifiedName);
        }
        weightsByName_[qualifiedName] = id;
        try {
            const StoredTensor& stored = archive_.tensorNamed(qualifiedName);
            Weight::Pointer& weight = loaders_[stored];
            value.weight = weight = weight && stored.archive ? weight : stored.weight();
            if (weight->availability() == Weight::Availability::Elided) {
                value.weight = stored.weight();  // Empty storages are alike without being shared.
            } else if (const auto [first, isNew] = owners_.try_emplace({stored.archive.get(), stored.storage}, id);
                       !isNew && weight->size() > 0) {
                reader_.memory().loseTrackOf(first->second);
                reader_.memory().loseTrackOf(id);
            }
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::Cancelled) {
                throw;
            }
            refuseWeight(id, error.what());
        }
    }

    void refuseWeight(ValueId id, const std::string& reason) {
        ValueInfo& value = graph_.values[id];
        value.weight = Weight::missing(value.declared.dtype, value.declared.fixedShape().value_or(Shape()), reason);
        refused_[reason].push_back(id);
    }

    void readOutputs() {
        const Json& specs = listIn(member(signature_, "output_specs"));
        const Json& outputs = listIn(member(graphJson_, "outputs"));
        if (specs.size() != outputs.size()) {
            fail(ErrorKind::InvalidFile, "the graph has {}, and its signature describes {}",
                 counted(std::ssize(outputs), "output"), specs.size());
        }
        for (std::size_t i = 0; i < specs.size(); ++i) {
            const auto [kind, spec] = tagged(specs[i]);
            if (kind == "user_input_mutation") {
                model_.metadata.emplace_back(notes::writtenInput, textIn(member(spec, "user_input_name")));
            }
            if (kind == "user_input_mutation" || kind == "token") {
                continue;  // The caller's tensors are not ours to change.
            }
            const ValueId named = reader_.valueOf(outputs[i], text("output_{}", graph_.outputs.size()));
            if (named == noValue) {
                continue;
            }
            const ValueId id = reader_.memory().current(named);
            if (kind == "buffer_mutation" || kind == "parameter_mutation") {
                nextState_[textIn(member(spec, kind == "buffer_mutation" ? "buffer_name" : "parameter_name"))] = id;
                continue;
            }
            if (id != named && !renamed_.contains(named) && std::ranges::count(graph_.inputs, named) == 0) {
                // The output keeps its name, so the value from before the write must give it up.
                std::vector<std::string>& names = graph_.values[id].names;
                names.insert(names.begin(), graph_.value(named).name());
                graph_.values[named].names[0] += "@0";
                renamed_.insert(named);
            }
            graph_.outputs.push_back(id);
        }
    }

    /// A buffer that the program changes is read from a variable and assigned to it, so the next run sees the change.
    void keepState() {
        for (const auto& [name, id] : weightsByName_) {
            const ValueId next = nextState_.contains(name) ? nextState_[name] : reader_.memory().current(id);
            if (next == id) {
                continue;
            }
            const ValueId initial = addValue(graph_, name + "@initial", graph_.value(id).declared,
                                             std::exchange(graph_.values[id].weight, nullptr));
            addStateNode("ReadValue", name, initial, id);
            addStateNode("Assign", name, next, addValue(graph_, name + "@next", graph_.value(id).declared));
        }
    }

    void addStateNode(const std::string& op, const std::string& variable, ValueId input, ValueId output) {
        Node node{.name = context_.namer.claim(text("{}({})", op, variable), "", op, graph_.nodes.size()),
                  .dialect = &dialect,
                  .domain = std::string(ownDomain),
                  .op = op,
                  .outputs = {output},
                  .attributes = {{"variable_id", variable}}};
        addOperand(node, input, {"value"});
        graph_.nodes.push_back(std::move(node));
    }

    void readSamples() {
        try {
            const std::vector<PickledLeaf> leaves = archive_.sampleInputs();
            if (!leaves.empty() && leaves.size() != arguments_.size()) {
                fail(ErrorKind::InvalidFile, "they are {}, and the program takes {}", leaves.size(), arguments_.size());
            }
            std::map<ValueId, Weight::Pointer> samples;
            for (std::size_t i = 0; i < leaves.size(); ++i) {
                if (arguments_[i] != noValue && (leaves[i].tensor || leaves[i].integer)) {
                    samples[arguments_[i]] = sampleFor(graph_.value(arguments_[i]), leaves[i]);
                }
            }
            for (const auto& [input, sample] : samples) {
                if (sample->availability() == Weight::Availability::Stored) {
                    addSample(graph_, input, sample);
                }
            }
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::Cancelled) {
                throw;
            }
            model_.diagnostics.push_back(
                {Severity::Warning, "", text("the saved sample inputs are not used: {}", error.what())});
        }
    }

    static Weight::Pointer sampleFor(const ValueInfo& input, const PickledLeaf& leaf) {
        Weight::Pointer sample = leaf.tensor ? leaf.tensor->weight() : Weight::of(Tensor::scalar(*leaf.integer));
        if (sample->dtype() != input.declared.dtype || !input.declared.admits(sample->shape())) {
            fail(ErrorKind::InvalidFile, "that of '{}' is {}{}, and the input is {}", input.name(),
                 name(sample->dtype()), describe(sample->shape()), describe(input.declared));
        }
        return sample;
    }

    void reportWeights() {
        for (const auto& [reason, ids] : refused_) {
            const std::string message = text("'{}'{} cannot be read: {}", graph_.value(ids[0]).name(),
                                             ids.size() > 1 ? text(" and {} more", ids.size() - 1) : "", reason);
            const bool isUsed =
                std::ranges::any_of(ids, [&](ValueId id) { return !graph_.value(id).consumers.empty(); });
            model_.diagnostics.push_back({isUsed ? Severity::Error : Severity::Warning, "", message});
            if (isUsed && model_.cannotRun.empty()) {
                model_.cannotRun = message;
            }
        }
        const auto elided = std::ranges::count_if(graph_.values, [](const ValueInfo& value) {
            return value.weight && value.weight->availability() == Weight::Availability::Elided;
        });
        if (elided > 0) {
            model_.diagnostics.push_back(
                {Severity::Note, "",
                 text("{} were on the meta device and have no values; give them with --weights, or they are generated",
                      counted(elided, "weight"))});
        }
    }

    Model& model_;
    Graph& graph_;
    ProgramArchive& archive_;
    const Json& graphJson_;
    const Json& signature_;
    ProgramContext context_;
    GraphReader reader_;
    std::vector<ValueId> arguments_;  ///< One for each leaf of forward()'s arguments.
    std::map<std::string, ValueId> weightsByName_;
    std::map<StoredTensor, Weight::Pointer> loaders_;                      ///< Tied weights get the same.
    std::map<std::pair<const ZipArchive*, std::string>, ValueId> owners_;  ///< The first weight in each storage.
    std::map<std::string, std::vector<ValueId>> refused_;                  ///< By reason.
    std::map<std::string, ValueId> nextState_;
    std::set<ValueId> renamed_;
};

void readVersions(Model& model, const Json& json) {
    if (const Json& version = optionalMember(json, "torch_version"); version.is_string()) {
        model.metadata.emplace_back("torch_version", textIn(version));
    }
    const Json& schema = member(json, "schema_version");
    const std::int64_t major = integerIn(member(schema, "major"));
    model.metadata.emplace_back("schema_version", text("{}.{}", major, integerIn(member(schema, "minor"))));
    if (major < oldestSchema || major > newestSchema) {
        markUnread(model.graph,
                   text("schema version {}, which is outside {} to {}", major, oldestSchema, newestSchema));
    }
}

bool matches(std::string_view bytes) {
    return bytes.starts_with("PK\x03\x04") &&
           ProgramArchive::holdsProgram(ZipArchive::namesIn(bytes).value_or(std::vector<std::string>()));
}

Model read(const Source& source) {
    ProgramArchive archive(ZipArchive::of(source.file));
    Model model{.format = "pytorch", .dialect = &dialect};
    try {
        const Json json = parseJson(archive.graphText());
        ProgramReader(model, archive, json).read();
        readVersions(model, json);
    } catch (const Error& error) {
        throw error.within(archive.graphMember());
    }
    if (archive.isBigEndian()) {
        model.cannotRun = "the weights are big-endian, which graphstep does not read";
        model.diagnostics.push_back({Severity::Warning, "", model.cannotRun});
    }
    if (!archive.otherPrograms().empty()) {
        model.diagnostics.push_back({Severity::Note, "",
                                     text("this is {}; the archive's other programs are not opened: {}",
                                          archive.graphMember(), join(archive.otherPrograms(), ", "))});
    }
    return model;
}

}  // namespace

const Format exportedProgram{
    .title = "PyTorch exported program", .matches = matches, .hasMagicNumber = true, .read = read};

}  // namespace graphstep::pytorchformat
