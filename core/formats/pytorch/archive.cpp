#include "core/formats/pytorch/archive.h"

#include <algorithm>
#include <set>
#include "core/base/error.h"
#include "core/base/json_integers.h"
#include "core/formats/pytorch/value_table.h"

namespace graphstep::pytorchformat {
namespace {

constexpr std::string_view flatGraph = "serialized_exported_program.json";
constexpr std::string_view graphFolder = "models/";
constexpr std::string_view graphExtension = ".json";
constexpr std::int64_t stridedLayout = 7;

/// The reason for an error that spoils one part, and leaves the rest of the program worth showing.
std::string reasonFor(const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) {
        throw Error(error);
    }
    return error.what();
}

struct GraphPlace {
    std::string member;
    std::string root;
    std::string name;  ///< Empty in the flat layout.
};

/// The one to open comes first.
std::vector<GraphPlace> graphsAmong(const std::vector<std::string>& members) {
    const std::set<std::string_view> all(members.begin(), members.end());
    std::vector<GraphPlace> graphs;
    for (const std::string& member : members) {
        const std::string folder = member.substr(0, member.rfind('/') + 1);
        const std::string file = member.substr(folder.size());
        if (file == flatGraph) {
            return {{member, folder}};
        }
        const std::string root = folder.substr(0, folder.size() - graphFolder.size());
        if (folder.ends_with(graphFolder) && file.ends_with(graphExtension) && file != graphExtension &&
            all.contains(root + "archive_format")) {
            graphs.push_back({member, root, file.substr(0, file.size() - graphExtension.size())});
        }
    }
    std::ranges::stable_partition(graphs, [](const GraphPlace& graph) { return graph.name == "model"; });
    return graphs;
}

}  // namespace

bool ProgramArchive::holdsProgram(const std::vector<std::string>& members) {
    return !graphsAmong(members).empty();
}

ProgramArchive::ProgramArchive(ZipArchive::Pointer zip) : zip_(std::move(zip)) {
    const std::vector<GraphPlace> graphs = graphsAmong(zip_->names());
    if (graphs.empty()) {
        fail(ErrorKind::InvalidFile, "the archive holds no exported program");
    }
    graphMember_ = graphs[0].member;
    root_ = graphs[0].root;
    name_ = graphs[0].name;
    std::ranges::transform(graphs.begin() + 1, graphs.end(), std::back_inserter(otherPrograms_), &GraphPlace::name);
}

bool ProgramArchive::isBigEndian() const {
    return zip_->has(root_ + "byteorder") && zip_->content(root_ + "byteorder").starts_with("big");
}

std::vector<PickledLeaf> ProgramArchive::unpickled(const std::string& member) const {
    try {
        return zip_->has(member) && zip_->sizeOf(member) > 0 ? readSavedObject(ZipArchive::within(zip_, member))
                                                             : std::vector<PickledLeaf>();
    } catch (const Error& error) {
        throw error.within(member.substr(root_.size()));
    }
}

void ProgramArchive::listDescribed(const std::string& folder, const std::string& description) {
    const Json json = parseJson(zip_->content(description));
    for (const auto& item : member(json, "config").items()) {
        const Json& entry = item.value();
        try {
            const std::string path = folder + textIn(member(entry, "path_name"));
            if (optionalMember(entry, "use_pickle") == true) {
                const std::vector<PickledLeaf> leaves = unpickled(path);
                if (leaves.size() != 1 || !leaves[0].tensor) {
                    fail(ErrorKind::Unsupported, "it is pickled, and is not a plain tensor");
                }
                tensors_[item.key()] = *leaves[0].tensor;
                continue;
            }
            const Json& meta = member(entry, "tensor_meta");
            if (integerIn(member(meta, "layout")) != stridedLayout) {
                fail(ErrorKind::Unsupported, "it is sparse");
            }
            const MemoryLayout layout = layoutIn(meta);
            const std::int64_t offset = integerIn(tagged(member(meta, "storage_offset")).value);
            tensors_[item.key()] = {zip_, path, layout.dtype, layout.shape, layout.strides, offset};
        } catch (const Error& error) {
            refusals_[item.key()] = reasonFor(error);
        }
    }
}

void ProgramArchive::listTensors() {
    for (const auto& [kind, flatName] : {std::pair("weights", "state_dict"), std::pair("constants", "constants")}) {
        const std::string folder = text("{}data/{}/", root_, kind);
        try {
            if (const std::string description = text("{}{}_{}_config.json", folder, name_, kind);
                zip_->has(description)) {
                listDescribed(folder, description);
                continue;
            }
            for (const PickledLeaf& leaf :
                 unpickled(name_.empty() ? text("{}serialized_{}.pt", root_, flatName) : folder + name_ + ".pt")) {
                if (leaf.tensor) {
                    tensors_[leaf.key] = *leaf.tensor;
                }
            }
        } catch (const Error& error) {
            refusals_.emplace("", reasonFor(error));
        }
    }
    isListed_ = true;
}

const StoredTensor& ProgramArchive::tensorNamed(const std::string& name) {
    if (!isListed_) {
        listTensors();
    }
    if (const auto found = tensors_.find(name); found != tensors_.end()) {
        return found->second;
    }
    const auto refusal = refusals_.find(refusals_.contains(name) ? name : "");
    throw Error(ErrorKind::InvalidFile, refusal != refusals_.end() ? refusal->second : "the archive does not hold it");
}

std::vector<PickledLeaf> ProgramArchive::sampleInputs() const {
    return unpickled(name_.empty() ? root_ + "serialized_example_inputs.pt"
                                   : text("{}data/sample_inputs/{}.pt", root_, name_));
}

}  // namespace graphstep::pytorchformat
