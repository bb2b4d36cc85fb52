#include "core/formats/pytorch/pickle.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <string_view>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/pytorch/element_types.h"

namespace graphstep::pytorchformat {
namespace {

constexpr std::size_t mostObjects = 4'000'000;
constexpr std::size_t longestKey = 4096;

/// Objects refer to each other by address and all belong to the Unpickler, so neither depth nor cycles do harm.
struct Object {
    enum class Kind : std::uint8_t { Other, Integer, Text, Sequence, Dictionary, Name, Type, Storage, Tensor };

    Kind kind = Kind::Other;
    DType dtype = DType::Unknown;  ///< Of a Type, a Storage or a Tensor.
    std::int64_t integer = 0;      ///< Also a Tensor's offset.
    std::string_view text;         ///< Also a Name without its module, and a Storage's key.
    /// A Dictionary's keys and values in turn. A Tensor's shape, strides and, unless it has none, storage.
    std::vector<Object*> items;
};

using Kind = Object::Kind;

constexpr std::pair<std::string_view, std::string_view> allowedCalls[] = {
    {"collections", "OrderedDict"},         {"torch", "Size"},
    {"torch._utils", "_rebuild_tensor_v2"}, {"torch._utils", "_rebuild_tensor_v3"},
    {"torch._utils", "_rebuild_parameter"}, {"torch._utils", "_rebuild_meta_tensor_no_storage"},
};

const Object& itemOf(const Object& sequence, std::size_t index, Kind kind) {
    if (sequence.kind != Kind::Sequence || index >= sequence.items.size() || sequence.items[index]->kind != kind) {
        fail(ErrorKind::InvalidFile, "argument {} of a call in the pickle is missing or of the wrong kind", index);
    }
    return *sequence.items[index];
}

class Unpickler {
public:
    explicit Unpickler(std::string_view bytes) : rest_(bytes), size_(bytes.size()) {}

    const Object& run() {
        try {
            for (char code = take(1)[0]; code != '.'; code = take(1)[0]) {
                if (!pushLiteral(code) && !build(code)) {
                    refer(code);
                }
            }
            return *pop();
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::InvalidFile) {
                throw;
            }
            throw error.within(text("byte {}", size_ - rest_.size()));
        }
    }

private:
    std::string_view take(std::uint64_t count) {
        if (count > rest_.size()) {
            fail(ErrorKind::InvalidFile, "the pickle is cut off");
        }
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    }

    std::string_view takeLine() {
        const std::string_view line = take(rest_.find('\n'));
        take(1);
        return line;
    }

    std::uint64_t takeUnsigned(std::size_t size) {
        std::uint64_t number = 0;
        std::memcpy(&number, take(size).data(), size);
        return number;
    }

    std::int64_t takeSigned(std::uint64_t size) {
        if (size > sizeof(std::int64_t)) {
            fail(ErrorKind::InvalidFile, "an integer has more than 64 bits");
        }
        const std::uint64_t unused = 64 - 8 * size;
        return size == 0 ? 0 : std::int64_t(takeUnsigned(size) << unused) >> unused;
    }

    Object* make(Object object) {
        if (objects_.size() >= mostObjects) {
            fail(ErrorKind::Limit, "the pickle has more than {} objects", groupedDigits(mostObjects));
        }
        return &objects_.emplace_back(std::move(object));
    }

    void push(Object object) { stack_.push_back(make(std::move(object))); }

    std::vector<Object*> popLast(std::size_t count) {
        if (count > stack_.size() - (marks_.empty() ? 0 : marks_.back())) {
            fail(ErrorKind::InvalidFile, "the pickle takes more from its stack than it put there");
        }
        std::vector<Object*> items(stack_.end() - std::ptrdiff_t(count), stack_.end());
        stack_.resize(stack_.size() - count);
        return items;
    }

    Object* pop() { return popLast(1).front(); }
    Object* top() { return stack_.emplace_back(pop()); }

    std::vector<Object*> popMarked() {
        if (marks_.empty()) {
            fail(ErrorKind::InvalidFile, "the pickle ends a list that it did not begin");
        }
        std::vector<Object*> items = popLast(stack_.size() - marks_.back());
        marks_.pop_back();
        return items;
    }

    void extend(Kind kind, const std::vector<Object*>& items) {
        Object& container = *top();
        if (container.kind != kind || (kind == Kind::Dictionary && items.size() % 2 != 0)) {
            fail(ErrorKind::InvalidFile, "the pickle adds items to something that cannot take them");
        }
        container.items.insert(container.items.end(), items.begin(), items.end());
    }

    // The codes are those of Python's pickle protocols 2 to 4.
    // clang-format off
    bool pushLiteral(char code) {
        switch (code) {
            case 'N': case '\x88': case '\x89': push({}); break;
            case 'G': take(8); push({}); break;
            case 'K': push({.kind = Kind::Integer, .integer = std::int64_t(takeUnsigned(1))}); break;
            case 'M': push({.kind = Kind::Integer, .integer = std::int64_t(takeUnsigned(2))}); break;
            case 'J': push({.kind = Kind::Integer, .integer = takeSigned(4)}); break;
            case '\x8a': push({.kind = Kind::Integer, .integer = takeSigned(takeUnsigned(1))}); break;
            case 'X': push({.kind = Kind::Text, .text = take(takeUnsigned(4))}); break;
            case '\x8c': push({.kind = Kind::Text, .text = take(takeUnsigned(1))}); break;
            default: return false;
        }
        return true;
    }

    bool build(char code) {
        switch (code) {
            case '(': marks_.push_back(stack_.size()); break;
            case ')': case ']': push({.kind = Kind::Sequence}); break;
            case '}': push({.kind = Kind::Dictionary}); break;
            case 't': push({.kind = Kind::Sequence, .items = popMarked()}); break;
            case '\x85': push({.kind = Kind::Sequence, .items = popLast(1)}); break;
            case '\x86': push({.kind = Kind::Sequence, .items = popLast(2)}); break;
            case '\x87': push({.kind = Kind::Sequence, .items = popLast(3)}); break;
            case 'a': extend(Kind::Sequence, popLast(1)); break;
            case 'e': extend(Kind::Sequence, popMarked()); break;
            case 's': extend(Kind::Dictionary, popLast(2)); break;
            case 'u': extend(Kind::Dictionary, popMarked()); break;
            case 'b': pop(); extend(Kind::Dictionary, {}); break;  // The attributes of a state_dict say nothing.
            default: return false;
        }
        return true;
    }

    void refer(char code) {
        switch (code) {
            case '\x80': take(1); break;
            case '\x95': take(8); break;
            case 'q': memo_[takeUnsigned(1)] = top(); break;
            case 'r': memo_[takeUnsigned(4)] = top(); break;
            case '\x94': memo_.emplace(memo_.size(), top()); break;
            case 'h': recall(takeUnsigned(1)); break;
            case 'j': recall(takeUnsigned(4)); break;
            case 'c': case 'i': { const std::string_view module = takeLine(); pushName(module, takeLine()); break; }
            case '\x93': { const std::vector<Object*> parts = popLast(2); pushName(parts[0]->text, parts[1]->text); break; }
            case 'Q': pushStorage(*pop()); break;
            case 'R': { const std::vector<Object*> parts = popLast(2); pushResult(*parts[0], *parts[1]); break; }
            default: fail(ErrorKind::Unsupported, "the pickle uses the instruction 0x{:02x}, which plain tensors do not need", std::uint8_t(code));
        }
    }
    // clang-format on

    void recall(std::uint64_t index) {
        const auto found = memo_.find(index);
        if (found == memo_.end()) {
            fail(ErrorKind::InvalidFile, "the pickle refers to the object {}, which it has not made", index);
        }
        stack_.push_back(found->second);
    }

    void pushName(std::string_view module, std::string_view name) {
        const DType type = module == "torch.storage" && name == "UntypedStorage" ? DType::U8
                           : module == "torch" ? std::max(typeOfStorage(name), typeNamed(name))
                                               : DType::Unknown;
        if (type == DType::Unknown && std::ranges::count(allowedCalls, std::pair(module, name)) == 0) {
            fail(ErrorKind::Unsupported, "the pickle asks for {}.{}, and graphstep reads only plain tensors from one",
                 module.substr(0, 200), name.substr(0, 200));
        }
        push({.kind = type != DType::Unknown ? Kind::Type : Kind::Name, .dtype = type, .text = name});
    }

    void pushStorage(const Object& id) {
        push({.kind = Kind::Storage, .dtype = itemOf(id, 1, Kind::Type).dtype, .text = itemOf(id, 2, Kind::Text).text});
    }

    void pushResult(const Object& callee, const Object& arguments) {
        const auto argument = [&](std::size_t index, Kind kind) {
            static_cast<void>(itemOf(arguments, index, kind));
            return arguments.items[index];
        };
        if (callee.kind != Kind::Name) {
            fail(ErrorKind::InvalidFile, "the pickle calls something that is not a function");
        }
        if (callee.text == "OrderedDict" && arguments.items.empty()) {
            push({.kind = Kind::Dictionary});
        } else if (callee.text == "Size" || callee.text == "_rebuild_parameter") {
            stack_.push_back(argument(0, callee.text == "Size" ? Kind::Sequence : Kind::Tensor));
        } else if (callee.text == "_rebuild_meta_tensor_no_storage") {
            push({.kind = Kind::Tensor,
                  .dtype = argument(0, Kind::Type)->dtype,
                  .items = {argument(1, Kind::Sequence), argument(2, Kind::Sequence)}});
        } else {
            const bool namesType = callee.text == "_rebuild_tensor_v3";
            if (const std::size_t flags = namesType ? 7 : 6;
                flags < arguments.items.size() && !arguments.items[flags]->items.empty()) {
                fail(ErrorKind::Unsupported, "the pickle holds a tensor that is lazily negated or conjugated");
            }
            push({.kind = Kind::Tensor,
                  .dtype = (namesType ? argument(6, Kind::Type) : argument(0, Kind::Storage))->dtype,
                  .integer = argument(1, Kind::Integer)->integer,
                  .items = {argument(2, Kind::Sequence), argument(3, Kind::Sequence), argument(0, Kind::Storage)}});
        }
    }

    std::string_view rest_;
    std::size_t size_;
    std::deque<Object> objects_;
    std::vector<Object*> stack_;
    std::vector<std::size_t> marks_;
    std::unordered_map<std::uint64_t, Object*> memo_;
};

class LeafLister {
public:
    LeafLister(ZipArchive::Pointer archive, std::string folder)
        : archive_(std::move(archive)), folder_(std::move(folder)) {}

    void list(const Object& object, std::string_view key, int depth) {
        // An object may be named many times over, so a short pickle can stand for a vast tree.
        if (constexpr std::size_t mostVisits = 200'000; depth > limits::bodyNesting || ++visits_ > mostVisits) {
            fail(ErrorKind::Limit, "the pickle nests more than {} deep, or holds more than {} items",
                 limits::bodyNesting, groupedDigits(mostVisits));
        }
        if (object.kind == Kind::Sequence) {
            std::ranges::for_each(object.items, [&](const Object* item) { list(*item, key, depth + 1); });
        } else if (object.kind == Kind::Dictionary) {
            for (std::size_t i = 0; i < object.items.size(); i += 2) {
                list(*object.items[i + 1], object.items[i]->text.substr(0, longestKey), depth + 1);
            }
        } else {
            leaves.push_back({std::string(key),
                              object.kind == Kind::Tensor ? std::optional(tensorOf(object)) : std::nullopt,
                              object.kind == Kind::Integer ? std::optional(object.integer) : std::nullopt});
        }
    }

    std::vector<PickledLeaf> leaves;

private:
    static Shape integersOf(const Object& sequence) {
        Shape numbers;
        for (std::size_t i = 0; i < sequence.items.size() && std::ssize(numbers) <= limits::rank; ++i) {
            numbers.push_back(itemOf(sequence, i, Kind::Integer).integer);
        }
        return numbers;
    }

    [[nodiscard]] StoredTensor tensorOf(const Object& tensor) const {
        const bool hasStorage = tensor.items.size() > 2;
        return {.archive = hasStorage ? archive_ : nullptr,
                .storage = hasStorage ? text("{}data/{}", folder_, tensor.items[2]->text.substr(0, longestKey)) : "",
                .dtype = tensor.dtype,
                .shape = integersOf(*tensor.items[0]),
                .strides = integersOf(*tensor.items[1]),
                .offset = tensor.integer};
    }

    ZipArchive::Pointer archive_;
    std::string folder_;
    std::size_t visits_ = 0;
};

}  // namespace

std::vector<PickledLeaf> readSavedObject(const ZipArchive::Pointer& archive) {
    for (const std::string& name : archive->names()) {
        if (name.ends_with("/data.pkl") && name.size() < longestKey) {
            const std::string bytes = archive->content(name);
            Unpickler unpickler(bytes);
            LeafLister lister(archive, name.substr(0, name.rfind('/') + 1));
            lister.list(unpickler.run(), "", 0);
            return std::move(lister.leaves);
        }
    }
    fail(ErrorKind::InvalidFile, "it has no data.pkl, so torch.save() did not write it");
}

}  // namespace graphstep::pytorchformat
