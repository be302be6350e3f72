// The delivery clips of $VMAFD_SHARED: a master and its encode, of 48 frames at 1080p.
#pragma once

#include <string>

#include "tests/support/coded_clip.h"
#include "tests/support/environment.h"

namespace vmafd::bench {

inline constexpr int kDeliveryFrames = 48;

inline std::string MasterPath() { return test::SharedFolder() + "/clips/master_1080p_h264.mp4"; }
inline std::string EncodePath() { return test::SharedFolder() + "/clips/encode_1080p_h264.mp4"; }

// Writes an MP4 file that has the packets of an H.264 file that many times.
void WriteRepeated(const std::string& from, int times, const std::string& to);

// Has the program x264 encode the master, repeated that many times, with a key frame every 250.
// Returns false if there is no such program.
bool EncodeWithRareKeyFrames(int times, const test::TempFolder& folder, const std::string& to);

}  // namespace vmafd::bench
