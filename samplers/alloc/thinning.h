#ifndef JFRW_SAMPLERS_ALLOC_THINNING_H_
#define JFRW_SAMPLERS_ALLOC_THINNING_H_

#include <cstddef>
#include <span>

namespace jfrw::internal {

// Sets all but about `keep` of the positive `weights` to 0, and raises the
// least of the others to one level, so that each keeps its expected value. The
// sum of any run of neighbours changes by less than that level. `offset` is
// random, from 0 up to 1.
void Thin(std::span<double> weights, size_t keep, double offset);

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_ALLOC_THINNING_H_
