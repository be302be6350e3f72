// Sorts a batch's pairs into groups that can run as one job, with the bits that each has alone.
#pragma once

#include <cstddef>
#include <span>
#include <stop_token>
#include <vector>

#include "client/job/batch.h"

namespace vmafd {

// Places of pairs, in their order.
using PairGroup = std::vector<size_t>;

// Those with one reference, in the order of their first pairs. It opens no file.
std::vector<PairGroup> GroupByReference(std::span<const InputPair> pairs);

// Splits such a group by what its pairs need done to the reference, and to the size of a session.
// It reads their headers. A pair that cannot be read gets a group of its own.
std::vector<PairGroup> SplitByNeeds(const JobOptions& options, std::span<const InputPair> pairs,
                                    const PairGroup& group, const std::stop_token& stop);

}  // namespace vmafd
