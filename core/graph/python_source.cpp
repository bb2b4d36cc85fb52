#include "core/graph/python_source.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/base/text.h"
#include "core/graph/model_lookup.h"
#include "core/graph/node_notes.h"

namespace graphstep {
namespace {

constexpr std::size_t npos = std::string_view::npos;

constexpr std::string_view stackKey = "stack_trace";
constexpr std::string_view modulesKey = "nn_module_stack";
constexpr std::string_view onnxStackKey = "pkg.torch.onnx.stack_trace";
constexpr std::string_view onnxPathsKey = "pkg.torch.onnx.name_scopes";
constexpr std::string_view onnxTypesKey = "pkg.torch.onnx.class_hierarchy";

/// Of `File "model.py", line 31, in forward`.
std::optional<PythonFrame> frameIn(std::string_view line) {
    constexpr std::string_view opening = "File \"";
    constexpr std::string_view beforeLine = "\", line ";
    constexpr std::string_view beforeFunction = ", in ";
    const std::size_t close = line.starts_with(opening) ? line.find(beforeLine, opening.size()) : npos;
    if (close == npos) {
        return std::nullopt;
    }
    const std::string_view rest = line.substr(close + beforeLine.size());
    const std::size_t end = rest.find(beforeFunction);
    const std::optional<std::int64_t> number = parseInteger(rest.substr(0, end));
    if (!number || *number < 0 || *number > INT32_MAX) {
        return std::nullopt;
    }
    return PythonFrame{line.substr(opening.size(), close - opening.size()), *number,
                       end != npos ? rest.substr(end + beforeFunction.size()) : ""};
}

/// The items of a Python list of strings.
std::vector<std::string_view> quotedItems(std::string_view list) {
    std::vector<std::string_view> items;
    for (std::size_t open = list.find('\''); open != npos;) {
        const std::size_t close = list.find('\'', open + 1);
        if (close == npos) {
            break;
        }
        items.push_back(list.substr(open + 1, close - open - 1));
        open = list.find('\'', close + 1);
    }
    return items;
}

std::string_view lastPart(std::string_view whole, std::string_view separators) {
    return whole.substr(whole.find_last_of(separators) + 1);
}

/// The file may have been written on any system.
std::string withSlashes(std::string_view path) {
    std::string plain(path);
    std::ranges::replace(plain, '\\', '/');
    return plain;
}

bool isFile(const PythonFrame& frame, std::string_view wanted) {
    return ("/" + withSlashes(frame.file)).ends_with((wanted.starts_with('/') ? "" : "/") + withSlashes(wanted));
}

/// Tells apart the visits to a line: by the module that runs it, and by the numbered layer that it calls in a loop.
std::optional<std::string> visitTo(const PythonLine& place, const Node& node) {
    std::size_t calls = 0;
    for (const PythonFrame& frame : pythonStackOf(node)) {
        calls += frame.function == "forward" ? 1 : 0;
        if (frame.line != place.line || !isFile(frame, place.file)) {
            continue;
        }
        const std::vector<PythonModule> modules = pythonModulesOf(node);
        if (calls < modules.size() && parseInteger(lastPart(modules[calls].path, "."))) {
            return std::string(modules[calls].path);
        }
        return std::string(calls > 0 && calls <= modules.size() ? modules[calls - 1].path : "");
    }
    return std::nullopt;
}

}  // namespace

std::string_view PythonFrame::fileName() const {
    return lastPart(file, "/\\");
}

bool PythonFrame::isInTorch() const {
    const std::string path = "/" + withSlashes(file);
    return file.starts_with('<') || path.starts_with("/torch/") || path.find("-packages/torch/") != npos ||
           path.find("/torch/nn/") != npos;
}

std::vector<PythonFrame> pythonStackOf(const Node& node) {
    const std::string_view own = notes::find(node.metadata, stackKey);
    std::vector<PythonFrame> stack;
    for (const std::string_view line : split(own.empty() ? notes::find(node.metadata, onnxStackKey) : own, '\n')) {
        if (const std::optional<PythonFrame> frame = frameIn(line)) {
            stack.push_back(*frame);
        } else if (!stack.empty() && stack.back().code.empty()) {
            stack.back().code = line;
        }
    }
    return stack;
}

const PythonFrame& blamedFrame(const std::vector<PythonFrame>& stack) {
    const auto found = std::find_if(stack.rbegin(), stack.rend(), [](const auto& frame) { return !frame.isInTorch(); });
    return found != stack.rend() ? *found : stack.back();
}

std::vector<PythonModule> pythonModulesOf(const Node& node) {
    std::vector<PythonModule> modules;
    for (const std::string_view entry : split(notes::find(node.metadata, modulesKey), ';')) {
        if (const std::vector<std::string_view> parts = split(entry, ','); parts.size() >= 3) {
            modules.push_back({parts[parts.size() - 2], parts.back()});
        }
    }
    const std::vector<std::string_view> paths = quotedItems(notes::find(node.metadata, onnxPathsKey));
    const std::vector<std::string_view> types = quotedItems(notes::find(node.metadata, onnxTypesKey));
    for (std::size_t i = 0; i + 1 < paths.size(); ++i) {  // The last is the operator itself.
        modules.push_back({paths[i], i < types.size() ? types[i] : std::string_view()});
    }
    // The exporter's placeholder for none.
    std::erase_if(modules, [](const PythonModule& module) { return module.path.starts_with("_empty_nn_module"); });
    return modules;
}

bool isPythonSourceKey(std::string_view key) {
    return key == stackKey || key == modulesKey || key == onnxStackKey || key == onnxPathsKey || key == onnxTypesKey;
}

std::string describePythonSource(const Node& node) {
    const std::vector<PythonFrame> stack = pythonStackOf(node);
    if (stack.empty()) {
        return {};
    }
    const PythonFrame& frame = blamedFrame(stack);
    std::string within(frame.function);
    const std::vector<PythonModule> modules = pythonModulesOf(node);
    const auto owner = std::find_if(modules.rbegin(), modules.rend(),
                                    [](const PythonModule& module) { return !module.type.starts_with("torch."); });
    if (owner != modules.rend() && !owner->type.empty()) {
        // One of PyTorch's own layers is known by the attribute that holds it.
        std::string_view layer = modules.back().path;
        layer.remove_prefix(layer.starts_with(std::string(owner->path) + '.') ? owner->path.size() + 1 : 0);
        if (owner != modules.rbegin() || within == "forward") {
            within = text("{}.{}", lastPart(owner->type, "."), owner != modules.rbegin() ? layer : frame.function);
        }
    }
    return text("{}:{}{}{}", frame.fileName(), frame.line, within.empty() ? "" : ", in ", within);
}

std::string pythonCallOf(const Node& node) {
    std::string call;
    for (const PythonFrame& frame : pythonStackOf(node)) {
        call += frame.isInTorch() ? "" : text("{}:{} ", frame.fileName(), frame.line);
    }
    const std::vector<PythonModule> modules = call.empty() ? std::vector<PythonModule>() : pythonModulesOf(node);
    return modules.empty() ? call : call + std::string(modules.back().path);
}

std::optional<SourceExcerpt> readExcerpt(const PythonFrame& frame, const std::string& modelPath) {
    constexpr std::uintmax_t largestFile = 4 << 20;
    constexpr std::int64_t neighbours = 2;
    const std::filesystem::path path = std::filesystem::path(modelPath).parent_path() / frame.file;
    // The model names the file, so only a line that the model already quotes leads to anything being shown.
    if (std::error_code absent; frame.code.empty() || frame.line < 1 || !frame.file.ends_with(".py") ||
                                frame.file.find('\0') != npos || !std::filesystem::is_regular_file(path, absent) ||
                                std::filesystem::file_size(path, absent) > largestFile) {
        return std::nullopt;
    }
    std::string content;
    try {
        const ReadingScope glance(ReadingScope::Nesting::Apart);
        const std::shared_ptr<const InputFile> file = InputFile::open(path.string());
        content.resize(file->size());
        file->read(0, std::as_writable_bytes(std::span(content)));
    } catch (const Error&) {
        return std::nullopt;
    }
    std::erase(content, '\r');
    SourceExcerpt excerpt{.firstLine = std::max<std::int64_t>(frame.line - neighbours, 1)};
    bool isUnchanged = false;
    std::size_t begin = 0;
    for (std::int64_t number = 1; begin < content.size() && number - neighbours <= frame.line; ++number) {
        const std::size_t end = std::min(content.find('\n', begin), content.size());
        if (number >= excerpt.firstLine) {
            excerpt.lines.push_back(content.substr(begin, end - begin));
            isUnchanged |= number == frame.line && trim(excerpt.lines.back()) == frame.code;
        }
        begin = end + 1;
    }
    return isUnchanged ? std::optional(excerpt) : std::nullopt;
}

std::optional<PythonLine> PythonLine::parse(std::string_view written) {
    const std::size_t colon = written.rfind(':');
    const std::optional<std::int64_t> number = colon != npos && written.substr(0, colon).ends_with(".py")
                                                   ? parseInteger(written.substr(colon + 1))
                                                   : std::nullopt;
    return number ? std::optional(PythonLine{std::string(written.substr(0, colon)), *number}) : std::nullopt;
}

bool PythonLine::made(const Node& node) const {
    return std::ranges::any_of(pythonStackOf(node),
                               [&](const PythonFrame& frame) { return frame.line == line && isFile(frame, file); });
}

bool PythonLine::startsAt(const Graph& graph, const Node& node) const {
    const std::optional<std::string> visit = visitTo(*this, node);
    // Exporters put nodes without a stack in the middle of a line's work.
    for (std::ptrdiff_t id = &node - graph.nodes.data(); visit && id-- > 0;) {
        if (!pythonStackOf(graph.nodes[id]).empty()) {
            return visitTo(*this, graph.nodes[id]) != visit;
        }
    }
    return visit.has_value();
}

std::vector<const Node*> nodesStarting(const Model& model, std::string_view place) {
    std::vector<const Node*> nodes;
    if (const std::optional<PythonLine> line = PythonLine::parse(place)) {
        for (const Graph* graph : allGraphs(model.graph)) {
            for (const Node& node : graph->nodes) {
                if (line->startsAt(*graph, node)) {
                    nodes.push_back(&node);
                }
            }
        }
    }
    return nodes;
}

void requireNodeOrLine(const Model& model, const std::string& place) {
    const std::optional<PythonLine> wanted = PythonLine::parse(place);
    if (!wanted || findNode(model, place).node != nullptr) {
        requireNode(model, place);
        return;
    }
    std::set<std::string> files;
    std::set<std::int64_t> lines;
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const Node& node : graph->nodes) {
            for (const PythonFrame& frame : pythonStackOf(node)) {
                files.emplace(frame.fileName());
                if (isFile(frame, wanted->file)) {
                    lines.insert(frame.line);
                }
            }
        }
    }
    if (files.empty()) {
        fail(ErrorKind::InvalidInput, "'{}' is a line of Python, and this model does not record any", place);
    }
    if (lines.empty()) {
        fail(ErrorKind::InvalidInput, "no node comes from a file '{}'{}", wanted->file,
             suggestion(wanted->file, std::vector(files.begin(), files.end())));
    }
    if (!lines.contains(wanted->line)) {
        const auto next = lines.lower_bound(wanted->line);
        fail(ErrorKind::InvalidInput, "no node comes from {}; the {} line that made one is {}", place,
             next != lines.end() ? "next" : "last", next != lines.end() ? *next : *lines.rbegin());
    }
}

}  // namespace graphstep
