// What lies behind libvmaf's VmafContext. It hands its pictures to a helper process, which scores
// them and keeps the scores.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "client/libvmaf/early_pictures.h"
#include "client/libvmaf/helper_process.h"
#include "client/libvmaf/models.h"
#include "libvmaf/libvmaf.h"

// Every method may throw a Failure. Thread-safe: calls from several threads take turns.
struct VmafContext {
 public:
  // A method of pooling, over the indices from `first` to `last` inclusive.
  struct Pooling {
    VmafPoolingMethod method;
    unsigned first;
    unsigned last;
  };

  explicit VmafContext(const VmafConfiguration& config);
  ~VmafContext();

  // Throws in a forked copy of the host program, where no other method may be called.
  void CheckProcess() const;

  // Both must come before the first picture.
  void Use(const VmafModel& model);
  void Use(const char* feature, const VmafFeatureDictionary* dictionary);
  // Scores a pair. On success the context owns the pictures, and frees them.
  void Read(const VmafPicture& reference, VmafPicture distorted, unsigned index);
  // Ends the clip, and waits for its last scores. If an index is missing, it changes nothing.
  void Flush();
  void Import(const char* feature, double value, unsigned index);
  // Pools the score called `name`. With a model, `name` is a suffix to the model's name.
  double Pool(const VmafModel* model, const char* name, Pooling pooling);
  // An old file stays unless the whole log can be written.
  void WriteLog(const char* path, VmafOutputFormat format);

  // The shape of the pictures that vmaf_fetch_preallocated_picture gives.
  void set_preallocated(const VmafPictureConfiguration& config);
  std::optional<VmafPictureConfiguration> preallocated();

 private:
  // Width, height, depth and pixel format.
  using Shape = std::array<unsigned, 4>;

  void Open(const Shape& shape, unsigned index) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool is_open() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return !slots_.empty(); }
  int64_t next_index() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return first_index_ + frames_;
  }
  // Waits until the next frame's slot is free.
  std::array<std::span<uint8_t>, 2> NextSlot() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Sends the early pairs whose turn has come. If none was sent yet, the lowest starts the clip.
  void SendEarlyPictures() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Of a session that has failed. Returns words that name the file, or nothing if there is none.
  std::string WritePartialLog(const std::string& path, VmafOutputFormat format)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Waits until the latest frame is in its slot, and tells the helper of it.
  void PostFrame() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  vmafd::libvmaf::Message Call(const vmafd::libvmaf::Message& request,
                               const vmafd::libvmaf::HelperProcess::LogSink& sink = nullptr)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const pid_t process_ = getpid();
  vmafd::Mutex mutex_;
  vmafd::libvmaf::HelperProcess helper_ ABSL_GUARDED_BY(mutex_);
  std::optional<VmafPictureConfiguration> preallocated_ ABSL_GUARDED_BY(mutex_);
  // The ids of the models in use, in the helper's order.
  std::vector<int64_t> models_ ABSL_GUARDED_BY(mutex_);
  // Of the first picture.
  std::optional<Shape> shape_ ABSL_GUARDED_BY(mutex_);
  vmafd::libvmaf::EarlyPictures early_ ABSL_GUARDED_BY(mutex_);
  // The next three are set when the session opens.
  std::array<size_t, 2> frame_bytes_ ABSL_GUARDED_BY(mutex_) = {};
  std::span<uint8_t> slots_ ABSL_GUARDED_BY(mutex_);
  int64_t first_index_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t frames_ ABSL_GUARDED_BY(mutex_) = 0;
  // The copies of the latest pair into its slot, until the helper has been told of that pair.
  std::optional<std::array<std::future<void>, 2>> packing_ ABSL_GUARDED_BY(mutex_);
  bool flushed_ ABSL_GUARDED_BY(mutex_) = false;
};
