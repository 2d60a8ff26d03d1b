#ifndef JFRW_PROFILE_STACK_HASHES_H_
#define JFRW_PROFILE_STACK_HASHES_H_

#include <vector>

#include "absl/numeric/int128.h"
#include "jfr_format/reader/chunk_reader.h"

namespace jfrw::profile {

inline constexpr char kStackType[] = "jdk.types.StackTrace";

// For each position in a chunk's table of stacks, a hash of all that an
// Interner would read there, whatever its ids. Stacks with equal hashes can be
// taken for equal: the key is random for each process, a name takes 64 bits and
// a stack 128. Empty if the stacks have an unusual layout.
std::vector<absl::uint128> HashStacks(const format::Chunk& chunk, bool lines);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_STACK_HASHES_H_
