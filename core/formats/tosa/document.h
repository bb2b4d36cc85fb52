#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/formats/format.h"
#include "core/formats/records/record.h"

namespace graphstep::tosaformat {

using records::Blob;
using records::Field;
using records::Record;

// A file's content, whatever its encoding and layout. Edges are still names.

struct TensorEntry {
    std::string name;
    TypeInfo type;
    bool isVariable = false;
    std::string variableName;
    Weight::Pointer data;
    std::string fault;  ///< Why it has no data, if it should have.
};

struct OperatorEntry {
    std::string op;
    std::vector<Attribute> attributes;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::string location;
    std::string fault;                ///< Why its attributes cannot be read.
    std::vector<std::string> unread;  ///< For markUnread().
};

struct Block {
    std::string name;
    std::string region;
    std::vector<OperatorEntry> operators;
    std::map<std::string, TensorEntry> tensors;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
};

struct Document {
    std::int64_t version = 0;  ///< As Node::version holds it; see operands.h.
    std::string draft;         ///< The version, if it is a draft of 1.0.
    std::vector<Block> blocks;
    std::set<std::string> unread;  ///< For markUnread(): what may bear on any operator.
};

/// Also fills in the model's metadata, and reports what concerns the whole file.
[[nodiscard]] Document readDocument(const Record& root, const Source& source, Model& model);

/// Links the entry block and its bodies into the model's graph, and checks every node.
void buildGraph(const Document& document, Model& model);

}  // namespace graphstep::tosaformat
