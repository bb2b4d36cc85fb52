#pragma once

#include <string>

namespace graphstep::fuzz {

/// Changes one number, word or list item of a text, and leaves its syntax intact. Changing bytes at random seldom gets
/// past a parser to the operators. Bytes from the first NUL on are kept as they are.
void mutateToken(std::string& input, unsigned seed);

}  // namespace graphstep::fuzz
