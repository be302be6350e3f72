#include "media/container/compressed_reader.h"

#include <cstdlib>
#include <utility>

#include "base/status.h"
#include "media/container/library_reader.h"
#include "media/container/program_reader.h"
#include "media/decode/ffmpeg.h"

namespace vmafd {

absl::StatusOr<std::unique_ptr<CompressedReader>> CompressedReader::Open(
    Origin origin, const ReadOptions& options) {
  VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
  const char* folder = std::getenv("VMAFD_FFMPEG_DIR");
  return folder != nullptr ? OpenProgramReader(folder, std::move(origin), options)
                           : OpenLibraryReader(std::move(origin), options);
}

}  // namespace vmafd
