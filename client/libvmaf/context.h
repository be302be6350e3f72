// A context hands its pictures to a helper process, which keeps the scores.
#pragma once

#include <array>
#include <future>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "client/libvmaf/helper_process.h"
#include "client/libvmaf/models.h"
#include "libvmaf/libvmaf.h"

// Every method may throw a Failure, and needs the mutex.
struct VmafContext {
 public:
  struct Pooling {
    VmafPoolingMethod method;
    unsigned first;
    unsigned last;
  };

  explicit VmafContext(const VmafConfiguration& config);
  ~VmafContext();

  void Use(const VmafModel& model);
  void Use(const char* feature, const VmafFeatureDictionary* dictionary);
  // Success takes the pictures over.
  void Read(const VmafPicture& reference, VmafPicture distorted, unsigned index);
  void Flush();
  // With a model, `name` is what follows the model's own.
  double Pool(const VmafModel* model, const char* name, Pooling pooling);
  std::string Log(VmafOutputFormat format);

  // Throws in a forked copy of the host, where nothing else may be called.
  void CheckProcess() const;

  std::mutex mutex;
  std::optional<VmafPictureConfiguration> preallocated;

 private:
  using Shape = std::array<unsigned, 4>;

  void Open(const Shape& shape, unsigned index);
  // Tells the helper of the latest frame, once that is in its slot.
  void PostFrame();
  vmafd::libvmaf::Message Call(const vmafd::libvmaf::Message& request);

  const pid_t process_ = getpid();
  vmafd::libvmaf::HelperProcess helper_;
  // The ids of the models in use, in the helper's order.
  std::vector<int64_t> models_;
  // From the first picture on.
  std::optional<Shape> shape_;
  std::array<size_t, 2> frame_bytes_{};
  std::span<uint8_t> slots_;
  int64_t first_index_ = 0;
  int64_t frames_ = 0;
  std::optional<std::array<std::future<void>, 2>> packing_;
  bool flushed_ = false;
};
