#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "client/remote_module.h"

namespace vmafd {

absl::StatusOr<const RemoteModule*> LoadRemoteModule() {
  // The program's own run path leads to it.
  void* const library = dlopen("libvmafd_remote.so", RTLD_LAZY);
  const void* const module = library != nullptr ? dlsym(library, "kVmafdRemoteModule") : nullptr;
  if (module == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot load the code that reaches daemons: ", dlerror()));
  }
  return static_cast<const RemoteModule*>(module);
}

}  // namespace vmafd
