#include "proto/pem.h"

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/io/text_lines.h"
#include "base/status.h"
#include "base/text.h"
#include "openssl/err.h"
#include "openssl/pem.h"
#include "openssl/x509.h"

namespace vmafd {
namespace {

template <typename Object>
using Owner = std::unique_ptr<Object, void (*)(Object*)>;

Owner<BIO> StreamOf(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree};
}

// Else OpenSSL would ask on the terminal.
int NoPassword(char*, int, int, void*) { return -1; }

}  // namespace

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  constexpr size_t kLargestFile = 4 << 20;
  if (path.empty()) return "";
  VMAFD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kLargestFile));
  if (!absl::StrContains(text, "-----BEGIN ")) return Invalid(path, " is not a PEM file");
  return absl::StrJoin(TextLines(text), "\n") + "\n";
}

absl::Status CheckKeyPair(const std::string& certificate_chain, const std::string& key) {
  const Owner<X509> certificate(
      PEM_read_bio_X509(StreamOf(certificate_chain).get(), nullptr, NoPassword, nullptr),
      X509_free);
  const Owner<EVP_PKEY> secret(
      PEM_read_bio_PrivateKey(StreamOf(key).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free);
  const bool match = certificate != nullptr && secret != nullptr &&
                     X509_check_private_key(certificate.get(), secret.get()) == 1;
  ERR_clear_error();
  if (certificate == nullptr) return Invalid("the certificate cannot be parsed");
  if (secret == nullptr) return Invalid("the key cannot be parsed, or needs a password");
  return match ? absl::OkStatus() : Invalid("the key is not the certificate's");
}

}  // namespace vmafd
