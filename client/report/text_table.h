// The table, the BD-rates and the ladders, for a person at a terminal.
#pragma once

#include <span>
#include <string>

#include "client/decide/curves.h"
#include "client/decide/row.h"

namespace vmafd {

std::string TableAsText(std::span<const Row> rows);
// Empty if there are none.
std::string BdRatesAsText(const Curves& curves);
// The hull of each ladder that has several sizes, and with a target the cheapest encode that
// reaches it.
std::string LaddersAsText(std::span<const Row> rows, const Curves& curves, const Demands& demands);

}  // namespace vmafd
