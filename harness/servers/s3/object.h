#pragma once

#include <string>

#include "servers/s3/mirror.h"
#include "servers/s3/request.h"

// S3's rules for one object's headers and conditions, in which other servers differ from it. They throw Refusal.
namespace rerunproof::s3 {

inline const Refusal kNoSuchKey = {404, "NoSuchKey", "The specified key does not exist."};

struct Object {
  Version version;
  std::string etag;  // Without its quotes.

  std::string header(const std::string& name) const;
  std::string storage_class() const;
  std::string time() const;  // As in a listing.
};

// Those of an upload, or of a copy of `source`, that stay with the object.
Headers headers_to_keep(const Request& request, const Object* source);
// Those that a reply to an upload repeats.
void add_encryption_headers(const Headers& kept, http::Message& reply);
// All those of a reply to a GET or HEAD.
void describe(const Object& object, const Request& request, http::Message& reply);

// `object` is null if there is none.
void check_write(const Request& request, const Object* object);
// False if the answer is 304.
bool check_read(const Request& request, const Object* object);
void check_source_of_copy(const Request& request, const Object* source);
void check_copy_onto_itself(const Request& request);

}  // namespace rerunproof::s3
