#include "core/formats/tosa/document.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/tosa/layouts.h"
#include "core/formats/tosa/operands.h"
#include "core/tensor/convert.h"
#include "core/tensor/packing.h"

namespace graphstep::tosaformat {
namespace {

constexpr Field opField{0, "op"};
constexpr Field tableField{1, "attribute_type"};
constexpr Field operatorFields[] = {opField,       tableField,     {2, "attribute"},
                                    {3, "inputs"}, {4, "outputs"}, {5, "location"}};
/// The last three are of block-scaled tensors, whose type is refused.
constexpr Field tensorFields[] = {{0, "name"},     {1, "shape"},       {2, "type"},          {3, "data"},
                                  {4, "variable"}, {5, "is_unranked"}, {6, "variable_name"}, {7, "offset"},
                                  {8, "size"},     {9, "scale_type"},  {10, "scale_data"},   {11, "block_shape"}};

struct Version {
    std::int64_t major = 0;
    std::int64_t minor = 60;
    std::int64_t patch = 0;
    bool isDraft = false;
};

/// A flatbuffer leaves out what equals its schema's default, and the defaults changed after 0.60.
Version readVersion(const Record* record) {
    if (record == nullptr) {
        return {};
    }
    const std::optional<std::int64_t> major = record->integer({0, "_major"}, 4);
    return {major.value_or(0), record->integer({1, "_minor"}, 4).value_or(major > 0 ? 0 : 60),
            record->integer({2, "_patch"}, 4).value_or(0),
            record->integer({3, "_draft"}, 1).value_or(major.has_value()) != 0};
}

/// "MaxPool2dAttribute" and "MAX_POOL2D" name one table.
std::string tableKey(std::string_view name) {
    std::string key = toLower(name.substr(0, name.rfind("Attribute")));
    std::erase(key, '_');
    return key;
}

enum class Fit { Wrong, Possible, Exact };

/// Whether an operator's attribute table is the one that it has in this layout.
Fit fitOf(const Record& entry, const Layout& layout) {
    const std::string op = entry.word(opField, 4, layout.operators);
    const std::string found = tableKey(entry.word(tableField, 1, layout.tableNames));
    const auto table = layout.tableOfOperator.find(op);
    const std::string wanted = tableKey(table != layout.tableOfOperator.end() ? table->second.name
                                        : layout.hasTablePerOperator          ? std::string_view(op)
                                                                              : "");
    if (found == wanted || (op == "IDENTITY" && found.starts_with("variable"))) {
        return Fit::Exact;
    }
    return found.empty() ? Fit::Possible : Fit::Wrong;
}

/// Drafts of 1.0 come in every layout, so their operators decide.
const Layout& chooseLayout(const Version& version, const std::vector<std::vector<Record::Pointer>>& operators) {
    std::vector<const Layout*> candidates{&finalLayout()};
    if (version.major <= 0) {
        candidates = {&earlyLayout()};
        if (version.minor > 90) {
            candidates.push_back(&candidateLayout());
        }
    } else if (version.major == 1 && version.minor == 0 && version.isDraft) {
        candidates.push_back(&candidateLayout());
    }
    return **std::ranges::max_element(candidates, {}, [&](const Layout* layout) {
        std::int64_t score = 0;
        for (const std::vector<Record::Pointer>& entries : operators) {
            for (const Record::Pointer& entry : entries) {
                score += int(fitOf(*entry, *layout));
            }
        }
        return score;
    });
}

class BlockReader {
public:
    BlockReader(const Source& source, const Layout& layout, const Version& version)
        : source_(source), layout_(layout), version_(version) {}

    Block read(const Record& record, const std::vector<Record::Pointer>& operators) {
        Block block{.name = record.string({0, "name"}),
                    .inputs = record.strings({3, "inputs"}),
                    .outputs = record.strings({4, "outputs"})};
        const auto declare = [&](TensorEntry tensor) {
            const std::string name = tensor.name;
            types_[name] = tensor.type.dtype;
            if (!block.tensors.emplace(name, std::move(tensor)).second) {
                notes.push_back({.message = text("block '{}' declares '{}' more than once", block.name, name)});
            }
        };
        for (const Record::Pointer& tensor : record.children({2, "tensors"})) {
            declare(readTensor(*tensor));
        }
        for (const Record::Pointer& shape : record.children({5, "shapes"})) {
            TensorEntry tensor{.name = shape->string({0, "name"})};
            describeData(tensor, DType::I64, {shape->integer({1, "rank"}, 4).value_or(0)}, shape->bytes({2, "data"}));
            declare(std::move(tensor));
        }
        for (const Record::Pointer& entry : operators) {
            throwIfCancelled();
            block.operators.push_back(readOperator(*entry));
        }
        return block;
    }

    std::vector<Diagnostic> notes;
    std::string unsupported;  ///< About an element type, if one is not supported.
    std::set<std::string> unread;

private:
    TensorEntry readTensor(const Record& record) {
        TensorEntry tensor{.name = record.string({0, "name"}),
                           .isVariable = record.integer({4, "variable"}, 1) > 0,
                           .variableName = record.string({6, "variable_name"})};
        std::string typeName = record.word({2, "type"}, 4, layout_.types);
        if (!record.word({9, "scale_type"}, 4, layout_.types).empty()) {
            typeName = "block-scaled " + typeName;
        }
        const DType type = typeNamed(typeName);
        for (const std::string& field : record.otherFields(tensorFields)) {
            unread.insert(text("the field {} of a tensor", field));
        }
        if (type == DType::Unknown && unknownTypes_.insert(typeName).second) {
            notes.push_back(typeName.empty() ? Diagnostic{.message = text("'{}' has no element type", tensor.name)}
                                             : Diagnostic{Severity::Warning, "",
                                                          text("the element type {} of '{}' is not supported", typeName,
                                                               tensor.name)});
            unsupported = typeName.empty() ? unsupported : notes.back().message;
        }
        Blob data = record.bytes({3, "data"});
        if (const std::int64_t offset = record.integer({7, "offset"}, 8).value_or(0); offset > 1 && !data.spelled) {
            data = {record.integer({8, "size"}, 8).value_or(0), offset};
        }
        Shape shape = record.integers({1, "shape"}, 4);
        if (typeName == "SHAPE" && shape.empty() && data.size == 0 && layout_.hasTablePerOperator) {
            shape = {0};
        }
        describeData(tensor, type, shape, data);
        if (record.integer({5, "is_unranked"}, 1) > 0) {
            tensor.type.dims.reset();
        }
        return tensor;
    }

    void describeData(TensorEntry& tensor, DType type, const Shape& shape, const Blob& data) const {
        if (std::ssize(shape) > limits::rank) {
            fail(ErrorKind::Limit, "'{}' has rank {}, and the limit is {}", tensor.name, shape.size(), limits::rank);
        }
        tensor.type = {.dtype = type, .dims = std::vector<Dimension>()};
        for (const std::int64_t extent : shape) {
            tensor.type.dims->push_back({.extent = std::max<std::int64_t>(extent, -1)});
        }
        try {
            if (type != DType::Unknown && (data.size != 0 || std::ranges::count(shape, 0) > 0)) {
                tensor.data = weightOf(type, shape, data);
            }
        } catch (const Error& error) {
            tensor.fault = error.what();
        }
    }

    /// Writers pad their data, so more bytes than needed are fine.
    [[nodiscard]] Weight::Pointer weightOf(DType type, const Shape& shape, const Blob& data) const {
        const std::int64_t count = elementCount(shape);
        const bool isWide = version_.major <= 0 && version_.minor <= 90;
        const bool mayBeWide = !layout_.hasTablePerOperator && count > 2 && data.size / 4 >= count;
        if (type == DType::BF16 && (isWide || mayBeWide)) {
            return Weight::computed(
                type, shape, [wide = weightOf(DType::F32, shape, data)] { return convert(wide->load(), DType::BF16); });
        }
        const std::int64_t size = packedSize(type, shape);
        if (data.size < size) {
            fail(ErrorKind::InvalidFile, "{}{} takes {}, but {} are stored", name(type), describe(shape),
                 counted(size, "byte"), data.size);
        }
        if (!data.spelled) {
            return Weight::inFile(type, shape, source_.file, data.fileOffset);
        }
        return Weight::computed(type, shape, [type, shape, size, bytes = data.spelled] {
            return unpack(type, shape, std::string_view(*bytes).substr(0, size));
        });
    }

    OperatorEntry readOperator(const Record& record) {
        OperatorEntry entry{.op = record.word(opField, 4, layout_.operators),
                            .inputs = record.strings({3, "inputs"}),
                            .outputs = record.strings({4, "outputs"})};
        if (entry.op.empty() || parseInteger(entry.op)) {
            entry.op = entry.op.empty() ? "UNKNOWN" : "UNKNOWN_" + entry.op;
        }
        if (const Record::Pointer location = record.child({5, "location"})) {
            entry.location = location->string({0, "text"});
        }
        for (const std::string& field : record.otherFields(operatorFields)) {
            entry.unread.push_back(text("the field {} of {}", field, entry.op));
        }
        const Record::Pointer stored = record.child({2, "attribute"});
        const auto table = layout_.tableOfOperator.find(entry.op);
        if (fitOf(record, layout_) == Fit::Wrong && std::ranges::count(layout_.operators, entry.op) > 0) {
            entry.fault = text("its attribute table is {}, which {} does not have in the layout of TOSA {}",
                               record.word(tableField, 1, layout_.tableNames), entry.op, layout_.title);
        } else if (table != layout_.tableOfOperator.end()) {
            const auto input = entry.inputs.empty() ? types_.end() : types_.find(entry.inputs[0]);
            for (const AttributeField& field : table->second.fields) {
                readAttribute(stored ? *stored : *nothing_, field,
                              input != types_.end() ? input->second : DType::Unknown, entry.attributes);
            }
        }
        if (entry.op == "MUL" && entry.inputs.size() == 3 && &layout_ == &candidateLayout()) {
            entry.attributes.clear();  // The shift had become an input, but writers still left an empty table.
        }
        if (!stored) {
            return entry;
        }
        std::vector<Field> listed;
        if (table != layout_.tableOfOperator.end() && entry.fault.empty()) {
            std::ranges::transform(table->second.fields, std::back_inserter(listed), &AttributeField::field);
        }
        // JSON names its other fields, which makes them attributes like the rest. A flatbuffer's cannot be read.
        std::vector<std::string> others = stored->otherFields(listed);
        for (auto& [key, value] : stored->spelledFields()) {
            if (std::erase(others, key) > 0) {
                entry.attributes.push_back({key, std::move(value)});
            }
        }
        for (const std::string& field : others) {
            entry.unread.push_back(text("the attribute {} of {}", field, entry.op));
        }
        return entry;
    }

    void readAttribute(const Record& record, const AttributeField& spec, DType inputType,
                       std::vector<Attribute>& attributes) const {
        const Field field = spec.field;
        const auto add = [&](AttributeValue value, bool isStored) {
            if (isStored || !spec.isAddition) {
                attributes.push_back({std::string(field.name), std::move(value)});
            }
        };
        switch (spec.kind) {
            case FieldKind::Flag: {
                const std::optional<std::int64_t> flag = record.integer(field, 1);
                return add(flag > 0 ? "true" : "false", flag.has_value());
            }
            case FieldKind::Integer:
                return field.name == "block_size" ? add(record.word(field, 4, {}), true)
                                                  : add(record.integer(field, 4).value_or(0), true);
            case FieldKind::List:
            case FieldKind::ShortList:
                return add(record.integers(field, spec.kind == FieldKind::List ? 4 : 2), true);
            case FieldKind::Text:
                return add(record.string(field), !record.string(field).empty());
            case FieldKind::Bytes: {
                const Blob data = record.bytes(field);
                return add(weightOf(DType::U8, {data.size}, data), data.size > 0);
            }
            case FieldKind::Element: {
                const Blob data = record.bytes(field);
                const bool isForFloats = field.name.ends_with("_fp") && !isFloat(inputType);
                return add(elementIn(data.view(source_.content), isForFloats ? DType::F32 : inputType), true);
            }
            default: {
                const std::string word = record.word(field, 4, wordsOf(spec.kind, layout_));
                return add(word.empty() ? "UNKNOWN" : word, !word.empty());
            }
        }
    }

    /// One value of the operator's input type. Before the final layout, a narrow float may be stored as an f32.
    [[nodiscard]] AttributeValue elementIn(std::string_view stored, DType type) const {
        if (type == DType::Unknown) {
            return counted(std::ssize(stored), "byte");
        }
        std::string bytes(stored.substr(0, 8));
        bytes.resize(8);
        if (isFloat(type) && !layout_.hasTablePerOperator && (bytes[2] != 0 || bytes[3] != 0)) {
            type = DType::F32;
        }
        bytes.resize(packedSize(type, {}));
        const Tensor element = unpack(type, {}, bytes);
        return isFloat(type) ? AttributeValue(toScalar<double>(element)) : toScalar<std::int64_t>(element);
    }

    const Source& source_;
    const Layout& layout_;
    Version version_;
    Record::Pointer nothing_ = records::openJson("{}");
    std::map<std::string, DType> types_;  ///< Of every block so far, since a body reads outer tensors.
    std::set<std::string> unknownTypes_;
};

}  // namespace

Document readDocument(const Record& root, const Source& source, Model& model) {
    const Version version = readVersion(root.child({0, "version"}).get());
    const std::string versionText =
        text("{}.{}.{}{}", version.major, version.minor, version.patch, version.isDraft ? " draft" : "");
    const bool isKnown = version.major == 0 ? version.minor >= 60 && version.minor <= 100
                                            : version.major == 1 && version.minor >= 0 && version.minor <= 1;

    std::vector<Record::Pointer> blocks;
    std::vector<std::string> regionNames;
    std::vector<std::vector<Record::Pointer>> operators;
    for (const Record::Pointer& region : root.children({1, "regions"})) {
        for (Record::Pointer& block : region->children({1, "blocks"})) {
            regionNames.push_back(region->string({0, "name"}));
            operators.push_back(block->children({1, "operators"}));
            blocks.push_back(std::move(block));
        }
    }
    if (blocks.empty()) {
        fail(ErrorKind::InvalidFile, "this TOSA {} file has no region with a block; graphstep reads 0.60 to 1.1",
             versionText);
    }
    const Layout& layout = chooseLayout(version, operators);
    model.metadata = {{"version", versionText}, {"layout", std::string(layout.title)}};
    if (!isKnown && version.major != 1) {
        model.cannotRun =
            text("TOSA {} is not a known version (0.60 to 1.1); it is read as {}", versionText, layout.title);
        model.diagnostics.push_back({Severity::Warning, "", model.cannotRun});
    }

    Document document{.version = version.major <= 0 ? std::clamp<std::int64_t>(version.minor / 10, firstVersion, 9)
                                 : version.major == 1 && version.minor == 0 ? version10
                                                                            : version11};
    if (document.version == version10 && version.isDraft) {
        document.draft = versionText;
    }
    BlockReader reader(source, layout, version);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        document.blocks.push_back(reader.read(*blocks[i], operators[i]));
        document.blocks.back().region = regionNames[i];
    }
    document.unread = std::move(reader.unread);
    if (!isKnown && version.major == 1) {
        document.unread.insert(text("TOSA {}, which is newer than 1.1", versionText));
    }
    model.diagnostics.insert(model.diagnostics.end(), reader.notes.begin(), reader.notes.end());
    model.cannotRun = model.cannotRun.empty() ? reader.unsupported : model.cannotRun;
    return document;
}

}  // namespace graphstep::tosaformat
