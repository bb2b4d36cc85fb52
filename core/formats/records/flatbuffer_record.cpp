#include <flatbuffers/flatbuffers.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/formats/records/record.h"

namespace graphstep::records {
namespace {

using flatbuffers::String;
using flatbuffers::Table;
using flatbuffers::Vector;

/// Offsets can share their targets, so a small file could otherwise stand for a huge graph.
constexpr std::int64_t largestExpansion = 32;

struct Buffer {
    explicit Buffer(std::string_view bytes)
        : start(reinterpret_cast<const std::uint8_t*>(bytes.data())),
          // The weights of a larger file lie after the flatbuffer proper.
          verifier(start, std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
                   flatbuffers::Verifier::Options{.max_tables = UINT32_MAX}),
          allowance(largestExpansion * std::ssize(bytes)) {}

    const std::uint8_t* start;
    flatbuffers::Verifier verifier;
    std::int64_t allowance;
};

class FlatbufferRecord final : public Record {
public:
    /// The table that the offset at `place` leads to.
    FlatbufferRecord(std::shared_ptr<Buffer> buffer, const std::uint8_t* place, Field field)
        : buffer_(std::move(buffer)), table_(follow<Table>(place, field)) {
        require(table_->VerifyTableStart(buffer_->verifier) && buffer_->verifier.EndTable(), place, field);
        spend(16);
    }

    [[nodiscard]] std::optional<std::int64_t> integer(Field field, int width) const override {
        return width == 1   ? scalar<std::uint8_t>(field)
               : width == 4 ? scalar<std::int32_t>(field)
                            : scalar<std::int64_t>(field);
    }

    [[nodiscard]] std::vector<std::int64_t> integers(Field field, int width) const override {
        return width == 2   ? widened<std::int16_t>(field)
               : width == 4 ? widened<std::int32_t>(field)
                            : widened<std::int64_t>(field);
    }

    [[nodiscard]] std::string string(Field field) const override {
        const std::uint8_t* place = placeOf(field);
        return place != nullptr ? stringAt(place, field) : std::string();
    }

    [[nodiscard]] std::vector<std::string> strings(Field field) const override {
        std::vector<std::string> all;
        for (const std::uint8_t* place : offsetsIn(field)) {
            all.push_back(stringAt(place, field));
        }
        return all;
    }

    [[nodiscard]] Blob bytes(Field field) const override {
        const auto* stored = vector<std::uint8_t>(field);
        return stored != nullptr ? Blob{stored->size(), stored->Data() - buffer_->start} : Blob{};
    }

    [[nodiscard]] Pointer child(Field field) const override {
        const std::uint8_t* place = placeOf(field);
        return place != nullptr ? std::make_unique<FlatbufferRecord>(buffer_, place, field) : nullptr;
    }

    [[nodiscard]] std::vector<Pointer> children(Field field) const override {
        std::vector<Pointer> all;
        for (const std::uint8_t* place : offsetsIn(field)) {
            all.push_back(std::make_unique<FlatbufferRecord>(buffer_, place, field));
        }
        return all;
    }

    [[nodiscard]] std::vector<std::string> otherFields(std::span<const Field> known) const override {
        // A vtable holds its own size, its table's size, and then an entry for each slot.
        const int slots = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table_->GetVTable()) / 2 - 2;
        spend(std::max(slots, 0));
        std::vector<std::string> names;
        for (int slot = 0; slot < slots; ++slot) {
            if (placeOf({slot, {}}) != nullptr && std::ranges::find(known, slot, &Field::slot) == known.end()) {
                names.push_back(text("in slot {}", slot));
            }
        }
        return names;
    }

private:
    static flatbuffers::voffset_t entryOf(Field field) { return flatbuffers::FieldIndexToOffset(field.slot); }

    void require(bool isSound, const void* place, Field field) const {
        if (!isSound) {
            fail(ErrorKind::InvalidFile, "the flatbuffer is damaged or cut off: '{}' near byte {} is not inside it",
                 field.name, static_cast<const std::uint8_t*>(place) - buffer_->start);
        }
    }

    void spend(std::int64_t bytes) const {
        buffer_->allowance -= bytes;
        if (buffer_->allowance < 0) {
            fail(ErrorKind::Limit, "the flatbuffer's shared parts expand to more than {} times its size",
                 largestExpansion);
        }
    }

    [[nodiscard]] const std::uint8_t* placeOf(Field field) const { return table_->GetAddressOf(entryOf(field)); }

    template <typename T>
    const T* follow(const std::uint8_t* place, Field field) const {
        const std::size_t offset = buffer_->verifier.VerifyOffset(place - buffer_->start);
        require(offset != 0, place, field);
        return reinterpret_cast<const T*>(place + offset);
    }

    template <typename T>
    [[nodiscard]] std::optional<std::int64_t> scalar(Field field) const {
        require(table_->VerifyField<T>(buffer_->verifier, entryOf(field), sizeof(T)), table_, field);
        return placeOf(field) != nullptr ? std::optional<std::int64_t>(table_->GetField<T>(entryOf(field), 0))
                                         : std::nullopt;
    }

    template <typename T>
    const Vector<T>* vector(Field field) const {
        const std::uint8_t* place = placeOf(field);
        const Vector<T>* stored = place != nullptr ? follow<Vector<T>>(place, field) : nullptr;
        require(buffer_->verifier.VerifyVector(stored), place, field);
        return stored;
    }

    template <typename T>
    [[nodiscard]] std::vector<std::int64_t> widened(Field field) const {
        const Vector<T>* stored = vector<T>(field);
        if (stored == nullptr) {
            return {};
        }
        spend(stored->size() * sizeof(T));
        // The verifier promises only the alignment of the length in front of the elements.
        std::vector<T> aligned(stored->size());
        std::copy_n(stored->Data(), aligned.size() * sizeof(T), reinterpret_cast<std::uint8_t*>(aligned.data()));
        return {aligned.begin(), aligned.end()};
    }

    [[nodiscard]] std::vector<const std::uint8_t*> offsetsIn(Field field) const {
        const auto* stored = vector<flatbuffers::uoffset_t>(field);
        std::vector<const std::uint8_t*> places;
        for (std::size_t i = 0; stored != nullptr && i < stored->size(); ++i) {
            places.push_back(stored->Data() + i * sizeof(flatbuffers::uoffset_t));
        }
        return places;
    }

    [[nodiscard]] std::string stringAt(const std::uint8_t* place, Field field) const {
        const auto* stored = follow<String>(place, field);
        require(buffer_->verifier.VerifyString(stored), place, field);
        spend(std::int64_t{stored->size()} + 8);
        return stored->str();
    }

    std::shared_ptr<Buffer> buffer_;
    const Table* table_;
};

}  // namespace

Record::Pointer openFlatbuffer(std::string_view bytes) {
    const auto buffer = std::make_shared<Buffer>(bytes);
    return std::make_unique<FlatbufferRecord>(buffer, buffer->start, Field{0, "graph"});
}

}  // namespace graphstep::records
