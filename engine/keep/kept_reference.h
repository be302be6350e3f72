// The source of a reference that has hashes. If all its frames are kept, it points the kernels at
// them. Else the source that it stands for brings the frames as usual, but into a run that stays.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/keep/kept_pictures.h"
#include "engine/sources/frame_source.h"

namespace vmafd {

// Serves one session, and only the thread that opens it.
class KeptReference final : public SourceKind {
 public:
  using Listener = std::function<void(DecodingProgress)>;

  // Makes a coded reference of the request end with its hashes. `listener` gets the notes of kept
  // pictures, as it would from their decoder.
  KeptReference(KeptPictures& store, Request& request, std::string principal,
                size_t principals_limit, Listener listener);

  // For the session's decoders, in place of the listener.
  Listener listener_of_decoders() const;
  // Comes before the session opens.
  void StandFor(std::shared_ptr<const SourceKind> usual) { usual_ = std::move(usual); }
  // Once it has opened.
  bool is_hit() const { return !found_.empty(); }

  absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput& input) const override;
  absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput& input,
                                                      const SourceMemory& memory) const override;

 private:
  KeptPictures& store_;
  const std::vector<FrameHash> hashes_;
  const std::string principal_;
  const size_t principals_limit_;
  const Listener listener_;
  PictureShape::Notes notes_ = PictureShape::kNone;
  std::shared_ptr<const SourceKind> usual_;
  mutable std::vector<KeptPictures::Frame> found_;
  // The run that is being filled, if any. It is set before the decoder starts.
  const std::shared_ptr<std::shared_ptr<KeptRun>> filling_ =
      std::make_shared<std::shared_ptr<KeptRun>>();
};

}  // namespace vmafd
