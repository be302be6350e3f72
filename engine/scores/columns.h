// Chooses among a session's scores: those to show first, and the one that ranks frames.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/scores/request.h"

namespace vmafd {

// The indices of the scores that the request names: the models' first, then the features'. If no
// model gives a score, all of them.
std::vector<size_t> MainColumns(const Request& request, const std::vector<std::string>& columns);

// A number that is lower for a worse value of the named score. An undefined score is the worst.
double Merit(const std::string& column, double value);

}  // namespace vmafd
