// What lies behind the handles of dictionaries, models and collections.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "client/libvmaf/channel.h"
#include "libvmaf/model.h"

struct VmafFeatureDictionary {
  std::map<std::string, std::string> options;
};

struct VmafModel {
  // Unique to each load. A collection has that of its first member.
  int64_t id;
  // The request that makes a helper use this model.
  vmafd::libvmaf::Message request;
};

struct VmafModelCollection {
  VmafModel model;
};
