#include "tests/fuzz/mutation.h"

#include <algorithm>
#include <cctype>
#include <random>
#include <string_view>
#include <vector>

#include "core/base/text.h"

namespace graphstep::fuzz {
namespace {

const std::vector<std::string_view> edgeNumbers = split(
    "0 0 0 1 1 2 3 4 5 7 -1 -1 -2 -3 33 64 255 65536 2147483647 2147483648 -2147483648 4294967296 "
    "4611686018427387904 9223372036854775807 -9223372036854775807 -9223372036854775808 0.5 1e-30 1e30 -1e30",
    ' ');
const std::vector<std::string_view> onnxTypes =
    split("float double float16 int4 int8 uint8 int32 int64 uint64 bool string complex64", ' ');
const std::vector<std::string_view> irTypes = split("f32 f64 f16 u1 i4 i8 u8 i32 i64 u64 boolean string", ' ');

bool isWordLetter(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
}

std::vector<std::string_view> tokensOf(std::string_view text) {
    std::vector<std::string_view> tokens;
    for (const char* at = text.begin(); (at = std::find_if(at, text.end(), isWordLetter)) != text.end();) {
        at = tokens.emplace_back(at, std::find_if_not(at, text.end(), isWordLetter)).end();
    }
    return tokens;
}

}  // namespace

void mutateToken(std::string& input, unsigned seed) {
    std::mt19937 random(seed);
    const auto anyOf = [&](const std::vector<std::string_view>& all) { return all[random() % all.size()]; };
    const std::vector<std::string_view> tokens = tokensOf(std::string_view(input).substr(0, input.find('\0')));
    if (tokens.empty()) {
        return;
    }
    const auto isAmong = [](std::string_view word, const auto& words) { return std::ranges::count(words, word) > 0; };
    std::string_view token = anyOf(tokens);
    // Most other words are syntax, so they get fewer turns.
    for (int tries = 0; tries < 6 && !parseReal(token) && !isAmong(token, onnxTypes) && !isAmong(token, irTypes);
         ++tries) {
        token = anyOf(tokens);
    }
    const std::size_t at = token.data() - input.data();
    const unsigned choice = random() % 8;
    if (!parseReal(token)) {
        const auto& words = isAmong(token, onnxTypes) ? onnxTypes : isAmong(token, irTypes) ? irTypes : tokens;
        input.replace(at, token.size(), std::string(anyOf(words)));
    } else if (choice == 0) {
        input.insert(at, std::string(anyOf(edgeNumbers)) + ",");
    } else if (choice == 1) {
        input.erase(at, token.size() + (input[at + token.size()] == ',' ? 1 : 0));
    } else {
        input.replace(at, token.size(), anyOf(edgeNumbers));
    }
}

}  // namespace graphstep::fuzz
