#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/model.h"
#include "core/graph/settings.h"
#include "core/graph/traits.h"

namespace graphstep {

struct Format;
struct StateVariable;

/// What an operator's definition says. Any part may be empty, and a list of names may be short.
struct OperatorSchema {
    std::string documentation;  ///< Markdown.
    std::vector<std::string> inputNames;
    std::vector<std::string> outputNames;
};

/// A model as a real engine is given it.
struct EngineModel {
    std::string file;  ///< If not empty, the engine reads this file, followed by `bytes`.
    std::string bytes;
    std::string weights;  ///< The path of a separate weights file, if there is one.
};

/// How real engines run a dialect's models.
struct EngineExport {
    std::span<const std::string_view> engines;  ///< Those that can, as --engine names them.
    /// The model, with `exposed` among its outputs.
    EngineModel (*model)(const Model& model, const std::vector<ValueId>& exposed);
    /// The name under which the engine takes or gives a value.
    std::string (*label)(const Graph& graph, ValueId value);
};

/// A graph cut from a model, with what it was given and what it gave.
struct Reproducer {
    const Model& source;
    const Graph& graph;
    const Values& inputs;
    const Values& outputs;
};

/// All that shared code knows about one set of operator definitions and the files that hold it. Each is a constant in
/// core/formats/<name>/, listed in core/formats/registry.cpp, and its address is its identity. Only `name`, `title`,
/// `formats` and `traits` are required.
struct Dialect {
    std::string_view name;   ///< In lower case. Model::format is this, or starts with it and a hyphen.
    std::string_view title;  ///< As prose writes it.
    std::span<const Format* const> formats;
    std::string_view extensions;  ///< Without dots, between spaces. For file choosers: content decides what a file is.
    /// Its models list tensors, and are not graphs that run.
    bool isTable = false;

    OperatorTraits (*traits)(const Node& node) = nullptr;
    OperatorSchema (*schema)(const Graph& graph, const Node& node) = nullptr;
    /// See settingsOf(). It may fail on an invalid node.
    Settings (*settings)(const NodeView& view) = nullptr;
    /// Whether an attribute says nothing, or only what `settings` gives under another name.
    bool (*isRedundant)(const Node& node, std::string_view attribute) = nullptr;
    /// Fills in what only a linked graph shows, such as the quantisation of values. Called by finishGraph().
    void (*annotate)(Graph& graph) = nullptr;
    /// For a Node::version that is not written as a plain number.
    std::string (*versionText)(std::int64_t version) = nullptr;
    /// Whether a body with this role refers to the values around it by their names.
    bool (*seesOuterNames)(std::string_view role) = nullptr;
    /// Writes a model that other tools can run into a folder, and says what it wrote: "model.onnx and ...".
    std::string (*writeReproducer)(const std::string& folder, const Reproducer& reproducer) = nullptr;
    const EngineExport* engineExport = nullptr;
    /// See variablesOf() in variables.h.
    std::vector<StateVariable> (*variables)(const Model& model) = nullptr;
    /// What an attribute that is a code stands for, such as an element type. Empty for any other.
    std::string (*decodeAttribute)(const Node& node, const Attribute& attribute) = nullptr;
};

[[nodiscard]] OperatorSchema schemaOf(const Graph& graph, const Node& node);
/// An attribute's value for a reader: "i64" where the file has 7. Long lists are cut after `limit` items.
[[nodiscard]] std::string attributeText(const Node& node, const Attribute& attribute, std::size_t limit = 64);

/// A Node::version as its dialect writes it.
[[nodiscard]] std::string versionText(const Dialect& dialect, std::int64_t version);

}  // namespace graphstep
