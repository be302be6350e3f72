// Each target takes any bytes, aborts on a finding, and returns whether the product accepted them.
#pragma once

#include <string_view>
#include <utility>

namespace vmafd::fuzz {

// A list of jobs, or a requirement on the first line and then an earlier log.
bool FuzzDecisions(std::string_view input);
bool FuzzModel(std::string_view input);
// vmafc's arguments, one on each line, as far as the plan that they ask for.
bool FuzzOptions(std::string_view input);
// Lines, each with a time, flags and a packet.
bool FuzzPackets(std::string_view input);
bool FuzzPrincipals(std::string_view input);
// Lines as users edit them, each of which becomes a name in XML.
bool FuzzText(std::string_view input);
bool FuzzY4m(std::string_view input);
// The messages of a ScoreStream call, each after two bytes with its length.
bool FuzzSession(std::string_view input);

// By the folder of their corpus.
inline constexpr std::pair<std::string_view, bool (*)(std::string_view)> kTargets[] = {
    {"decisions", FuzzDecisions},
    {"model", FuzzModel},
    {"options", FuzzOptions},
    {"packets", FuzzPackets},
    {"principals", FuzzPrincipals},
    {"session", FuzzSession},
    {"text", FuzzText},
    {"y4m", FuzzY4m}};

}  // namespace vmafd::fuzz
