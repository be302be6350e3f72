// Interprets the inputs' colour tags, and passes them on to the metrics that obey them.
#pragma once

#include <string>

#include "client/job/pairing.h"
#include "media/video_tags.h"

namespace vmafd {

// `matrix` is FFmpeg's name. BT.601 has two.
bool IsBt601(const std::string& matrix);
// Whether the transfer function is PQ or HLG.
bool IsHdr(const VideoTags& tags);
// "full" or "limited".
const char* RangeName(bool full);

// Gives ssimulacra2 the matrix and range that the tags state, unless the request has chosen them,
// and remarks on the choice.
void ChooseMatrix(Pairing& pairing);

// The name of the first model or feature that takes samples for what an SDR display shows. Empty if
// there is none.
std::string FirstSdrMetric(const Request& request);

}  // namespace vmafd
