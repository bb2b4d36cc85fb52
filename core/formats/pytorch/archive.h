#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/pytorch/pickle.h"

namespace graphstep::pytorchformat {

/// Where the parts of a program lie in a .pt2, in any of the layouts since PyTorch 2.4.
class ProgramArchive {
public:
    /// Whether an archive with these members is one.
    [[nodiscard]] static bool holdsProgram(const std::vector<std::string>& members);
    explicit ProgramArchive(ZipArchive::Pointer zip);

    [[nodiscard]] const std::string& graphMember() const { return graphMember_; }
    [[nodiscard]] std::string graphText() const { return zip_->content(graphMember_); }
    /// The names of further programs in the same archive.
    [[nodiscard]] const std::vector<std::string>& otherPrograms() const { return otherPrograms_; }
    [[nodiscard]] bool isBigEndian() const;

    /// A parameter, a buffer or a constant by its qualified name. Fails with the reason if it cannot be read.
    [[nodiscard]] const StoredTensor& tensorNamed(const std::string& name);
    /// The leaves of the example's (args, kwargs). Empty if none was saved.
    [[nodiscard]] std::vector<PickledLeaf> sampleInputs() const;

private:
    void listTensors();
    void listDescribed(const std::string& folder, const std::string& description);
    [[nodiscard]] std::vector<PickledLeaf> unpickled(const std::string& member) const;

    ZipArchive::Pointer zip_;
    std::string graphMember_;
    std::string root_;
    std::string name_;  ///< Empty in the flat layout of 2.7 and before.
    std::vector<std::string> otherPrograms_;
    bool isListed_ = false;
    std::map<std::string, StoredTensor> tensors_;
    std::map<std::string, std::string> refusals_;  ///< By tensor, and under "" for a whole list of them.
};

}  // namespace graphstep::pytorchformat
