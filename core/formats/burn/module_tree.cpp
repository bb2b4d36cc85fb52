#include "core/formats/burn/module_tree.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"

namespace graphstep::burnformat {
namespace {

/// The rest of a deeper path stays in its row's label.
constexpr std::size_t deepest = 16;

std::string constantText(const Row& row) {
    constexpr std::int64_t mostShown = 6;
    const Tensor values = row.values->load();
    std::vector<std::string> shown;
    for (std::int64_t i = 0; i < std::min(values.size(), mostShown); ++i) {
        shown.push_back(elementText(values, i));
    }
    return text("{} {{{}{}}}", name(values.dtype()), join(shown, ", "), values.size() > mostShown ? ", ..." : "");
}

std::string sourceText(const Row& row) {
    if (row.isParam()) {
        return row.transform == "Copy"
                   ? row.key
                   : text("{}{} of {}", row.transform, row.bounds.empty() ? "" : describe(row.bounds), row.key);
    }
    return row.values && row.node->op != "Zeros" ? constantText(row) : row.node->op;
}

/// A damaged table can claim any size.
std::int64_t cappedSum(std::int64_t a, std::int64_t b) {
    return a + std::min(b, INT64_MAX - a);
}

class TreeBuilder {
public:
    TreeBuilder(const std::vector<Row>& rows, const std::vector<Diagnostic>& diagnostics) {
        for (const Diagnostic& diagnostic : diagnostics) {
            worst_[diagnostic.node] = std::max(worst_[diagnostic.node], std::optional(diagnostic.severity));
        }
        for (const Row& row : rows) {
            taken_.insert(row.path());
        }
        for (const Row& row : rows) {
            add(row);
        }
    }

    ModuleTree tree;

private:
    /// Rows are sorted, so those of a module follow each other.
    void add(const Row& row) {
        const std::string& path = row.writtenPath();
        std::size_t depth = 0;
        std::size_t begin = 0;
        for (std::size_t dot = 0; depth < deepest && (dot = path.find('.', begin)) != std::string::npos; ++depth) {
            const std::string label = path.substr(begin, dot - begin);
            if (depth == open_.size() || tree.entries[open_[depth]].label != label) {
                std::string unique = path.substr(0, dot);
                while (!taken_.insert(unique).second) {
                    unique += '.';
                }
                append({.path = unique, .label = label}, depth);
            }
            begin = dot + 1;
        }
        append({.path = row.path(),
                .label = path.substr(begin),
                .row = row.node,
                .shape = row.shape       ? describe(*row.shape)
                         : row.isParam() ? "as in the model"
                                         : "",
                .key = row.key,
                .source = sourceText(row)},
               depth);
        const std::int64_t parameters = row.isParam() && row.shape ? elementCount(*row.shape) : 0;
        for (const std::size_t index : open_) {
            TreeEntry& entry = tree.entries[index];
            entry.parameters = cappedSum(entry.parameters, parameters);
            entry.worst = std::max(entry.worst, worst_[row.path()]);
        }
        open_.pop_back();
        ++tree.rows;
        tree.parameters = cappedSum(tree.parameters, parameters);
        tree.constants += row.values ? 1 : 0;
        tree.unsized += row.isParam() && !row.shape ? 1 : 0;
    }

    void append(TreeEntry entry, std::size_t depth) {
        open_.resize(depth);
        entry.depth = int(depth);
        entry.parent = open_.empty() ? std::nullopt : std::optional(open_.back());
        open_.push_back(tree.entries.size());
        tree.entries.push_back(std::move(entry));
    }

    std::vector<std::size_t> open_;  ///< The entries from the top down to the latest.
    std::map<std::string, std::optional<Severity>> worst_;
    std::set<std::string> taken_;
};

}  // namespace

std::vector<std::string> TreeEntry::cells() const {
    return {label, shape, parameters > 0 ? groupedDigits(parameters) : "", source};
}

std::string ModuleTree::summary() const {
    return text("{}, {}{}, {}", counted(rows, "row"), counted(parameters, "parameter"),
                unsized > 0 ? text(" (not counting {} without a shape)", counted(unsized, "row")) : "",
                counted(constants, "constant"));
}

ModuleTree moduleTree(const std::vector<Row>& rows, const std::vector<Diagnostic>& diagnostics) {
    return TreeBuilder(rows, diagnostics).tree;
}

}  // namespace graphstep::burnformat
