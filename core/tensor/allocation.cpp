#include "core/tensor/allocation.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "core/platform/pages.h"

namespace graphstep {
namespace {

constexpr std::int64_t alignment = 64;

struct Block {
    void* start;
    std::int64_t bytes;
};

/// malloc returns a large block to the system at once, and filling fresh pages takes longer than most operators. So the
/// last few are kept for the next tensors of their size, while they add little to the peak.
class Blocks {
public:
    Block take(std::int64_t bytes) {
        if (bytes >= large || hasSpares_) {
            const std::lock_guard lock(mutex_);
            const auto fit = std::ranges::find_if(
                spares_, [&](Block spare) { return spare.bytes >= bytes && spare.bytes <= bytes + bytes / 8; });
            if (fit != spares_.end()) {
                const Block block = *fit;
                spareBytes_ -= block.bytes;
                spares_.erase(fit);
                inUse_ += block.bytes;
                return block;
            }
            dropSparesOver(peak_ + leeway - inUse_ - bytes);
        }
        const Block block{std::malloc(bytes), bytes};
        if (block.start != nullptr) {
            peak_ = std::max<std::int64_t>(peak_, inUse_ += bytes);
            if (bytes >= large) {
                preferLargePages(block.start, bytes);
            }
        }
        return block;
    }

    void giveBack(Block block) {
        inUse_ -= block.bytes;
        if (block.bytes < large) {
            return std::free(block.start);
        }
        const std::lock_guard lock(mutex_);
        spares_.push_back(block);
        spareBytes_ += block.bytes;
        dropSparesOver(mostSpare);
    }

private:
    static constexpr std::int64_t large = 16 << 20;
    static constexpr std::int64_t leeway = 48 << 20;
    static constexpr std::int64_t mostSpare = 128 << 20;

    void dropSparesOver(std::int64_t allowed) {
        for (; !spares_.empty() && spareBytes_ > allowed; spares_.erase(spares_.begin())) {
            spareBytes_ -= spares_.front().bytes;
            std::free(spares_.front().start);
        }
        hasSpares_ = !spares_.empty();
    }

    std::atomic<std::int64_t> inUse_ = 0;
    std::atomic<std::int64_t> peak_ = 0;  ///< A race can only make it too low, which frees a spare early.
    std::atomic<bool> hasSpares_ = false;
    std::mutex mutex_;
    std::vector<Block> spares_;
    std::int64_t spareBytes_ = 0;
};

}  // namespace

std::shared_ptr<std::byte> allocateElements(std::int64_t bytes) {
    static Blocks& blocks = *new Blocks;  // Static tensors may outlive any static object.
    // Aligned by hand: malloc reuses freed blocks of the same size, which aligned_alloc fails to do.
    const Block block = blocks.take(bytes + alignment);
    if (block.start == nullptr) {
        return nullptr;
    }
    void* start = block.start;
    std::size_t space = block.bytes;
    return {static_cast<std::byte*>(std::align(alignment, bytes, start, space)),
            [block](std::byte*) { blocks.giveBack(block); }};
}

}  // namespace graphstep
