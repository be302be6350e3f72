// The whole way from video files to a result: opening, decoding, pairing, scoring and warnings.
// vmafc is one front end of this library.
//
//   JobOptions options = {.inputs = {{"source.mp4"}, {"encode.mp4"}}};
//   options.request.features = {{"psnr"}};
//   VMAFD_ASSIGN_OR_RETURN(const JobResult result, RunJob(options));
//   const RenditionResult& encode = result.renditions[0];
//   const double vmaf = encode.summary.pooled[encode.main_columns[0]].mean;
//
// A job prints nothing and writes no file. client/report turns its result into logs and pages.
#pragma once

#include <stop_token>

#include "absl/status/statusor.h"
#include "client/job/observer.h"
#include "client/job/options.h"
#include "client/job/result.h"

namespace vmafd {

// Scores each distorted input against the reference, and returns when that is done. Jobs share no
// state, so several may run at once. `observer` may be null.
//
// There is a result whenever some frames were scored. Whatever ends the job early, the result holds
// the frames so far and says that it is incomplete. Otherwise the error names its cause. It is
// DataLoss if an input has no frame to score, and Cancelled after a stop before the first frame.
//
// After a stop, the frames under way have half a second to be scored. A stop does not end the wait
// for a connection to a daemon or for room there, which have limits of their own, unless
// ScorerOptions::leave_to_exit is set and the scoring has begun.
//
// A job may load FFmpeg's libraries, whose log it then takes over, or start $VMAFD_FFMPEG_DIR's
// ffmpeg. It may install the SIGBUS handler that media/file_mapper.h describes. It leaves all other
// signals alone.
absl::StatusOr<JobResult> RunJob(JobOptions options, JobObserver* observer = nullptr,
                                 const std::stop_token& stop = {});

}  // namespace vmafd
