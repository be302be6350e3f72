#pragma once

#include <openssl/sha.h>

#include <string>
#include <string_view>

namespace vmafd {

// As 32 bytes.
inline std::string Sha256(std::string_view data) {
  std::string hash(SHA256_DIGEST_LENGTH, 0);
  SHA256(reinterpret_cast<const unsigned char*>(data.data()), data.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return hash;
}

}  // namespace vmafd
