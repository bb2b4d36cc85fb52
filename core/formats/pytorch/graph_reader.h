#pragma once

#include <string>
#include <vector>

#include "core/formats/pytorch/operands.h"
#include "core/formats/pytorch/shared_memory.h"
#include "core/formats/pytorch/value_table.h"

namespace graphstep::pytorchformat {

/// What all graphs of a program share.
struct ProgramContext {
    const Json& ranges;
    std::vector<Diagnostic>& diagnostics;
    NodeNamer namer;
};

/// Where a graph stands in its program.
struct Nesting {
    std::string parent;
    int depth = 0;
    DType autocast = DType::Unknown;  ///< The narrow type, while autocast is on.
};

/// Reads the nodes of one graph. Its inputs and outputs are the caller's to set, since a program has a signature for
/// them and a body has not.
class GraphReader {
public:
    GraphReader(Graph& graph, const Json& json, ProgramContext& program, Nesting nesting = {});

    void readNodes();
    /// The value that an input or an output names. A written number becomes a constant called `constantName`.
    [[nodiscard]] ValueId valueOf(const Json& argument, const std::string& constantName);

    [[nodiscard]] ValueTable& values() { return values_; }
    [[nodiscard]] SharedMemory& memory() { return memory_; }

private:
    /// What a body does to the memory of its inputs, which are the node's last.
    struct BodyEffects {
        std::size_t inputCount = 0;
        std::vector<std::size_t> writtenInputs;  ///< The body gives what they hold in the end as further outputs.
        std::vector<std::pair<std::size_t, std::size_t>> aliases;  ///< An output, and the input that it is.
        bool sharesOtherwise = false;
    };

    void readNode(const Json& json, std::string name);
    void readArgument(Node& node, const std::string& name, const Json& argument);
    void readList(Node& node, const std::string& name, const Json& argument);
    void readOutputs(Node& node, const Json& outputs);
    BodyEffects readBody(Node& node, const std::string& role, const Json& argument);
    void noteLayout(Node& node);
    void noteAutocast(Node& node) const;
    void followMemory(NodeId id, const std::vector<ValueId>& named);
    void followRunningStatistics(NodeId id, const std::vector<ValueId>& named);
    void followBody(NodeId id, const std::vector<ValueId>& named, const BodyEffects& effects);

    Graph& graph_;
    const Json& json_;
    ProgramContext& program_;
    Nesting nesting_;
    ValueTable values_;
    SharedMemory memory_;
};

}  // namespace graphstep::pytorchformat
