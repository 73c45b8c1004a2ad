#include "scenarios/records/generate/manifest.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>
#include <nlohmann/json.hpp>

#include "model/text.h"
#include "scenarios/records/learn/spelling.h"
#include "scenarios/records/learn/table.h"

namespace rerunproof::records {
namespace {

using Json = nlohmann::ordered_json;

std::string hex_digest(const std::string& content, const EVP_MD* algorithm) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  if (EVP_Digest(content.data(), content.size(), bytes.data(), &size, algorithm, nullptr) != 1) return {};
  std::string hex;
  for (unsigned i = 0; i < size; ++i) hex += fmt::format("{:02x}", bytes[i]);
  return hex;
}

std::string with_new_digests(std::string text, const Rewritten& file) {
  for (const EVP_MD* algorithm : {EVP_sha512(), EVP_sha256(), EVP_sha1(), EVP_md5()}) {
    const std::string old = text.size() < 32 ? "" : hex_digest(file.from.content, algorithm);
    if (!old.empty()) text = replace_all(text, old, hex_digest(file.to.content, algorithm));
  }
  return text;
}

class JsonRewriter {
 public:
  JsonRewriter(const std::vector<Rewritten>& files, const std::string& old_id, const std::string& id)
      : files_(files), old_id_(old_id), id_(id) {}

  // `file` is the one that this part of the manifest describes, if any.
  Json rewrite(const Json& value, const Rewritten* file, const std::string& name = {}) const {
    if (value.is_string()) return rewrite_text(value.get<std::string>(), file);
    if (value.is_number_unsigned() && !has_word(name, {"version", "files", "part", "index"})) {
      return rewrite_number(value.get<std::size_t>(), file, name);
    }
    if (!value.is_structured()) return value;
    if (value.is_object()) {
      for (const Json& member : value) {
        if (member.is_string() && named(member.get<std::string>()) != nullptr) file = named(member.get<std::string>());
      }
    }
    Json result = value.is_object() ? Json::object() : Json::array();
    for (const auto& [key, member] : value.items()) {
      const Rewritten* by_key = value.is_object() ? named(key) : nullptr;
      Json& place =
          value.is_object() ? result[by_key != nullptr ? rewrite_text(key, by_key) : key] : result[result.size()];
      place = rewrite(member, by_key != nullptr ? by_key : file, key);
    }
    return result;
  }

 private:
  const Rewritten* named(const std::string& text) const {
    for (const Rewritten& file : files_) {
      if (text == file.from.path || text.ends_with("/" + file.from.path)) return &file;
    }
    return nullptr;
  }

  std::string rewrite_text(std::string text, const Rewritten* file) const {
    if (text == old_id_) return id_;
    for (const Rewritten& some : files_) {
      if (file == nullptr || file == &some) text = with_new_digests(text, some);
    }
    return old_id_.size() > 3 ? replace_all(text, old_id_, id_) : text;
  }

  // Outside any file's entry, a number may be a total.
  std::size_t rewrite_number(std::size_t number, const Rewritten* file, const std::string& name) const {
    if (has_word(name, {"batch"}) && std::to_string(number) == old_id_)
      return static_cast<std::size_t>(*last_number(id_));
    std::size_t old_bytes = 0, bytes = 0, old_rows = 0, rows = 0;
    for (const Rewritten& some : files_) {
      if (file != nullptr && file != &some) continue;
      old_bytes += some.from.content.size();
      bytes += some.to.content.size();
      old_rows += some.from.rows;
      rows += some.to.rows;
    }
    return number == old_bytes ? bytes : number == old_rows ? rows : number;
  }

  const std::vector<Rewritten>& files_;
  const std::string& old_id_;
  const std::string& id_;
};

}  // namespace

std::string rewrite_manifest(const std::string& manifest, const std::vector<Rewritten>& files,
                             const std::string& old_id, const std::string& id) {
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t, Json&) {
    too_deep = too_deep || depth > static_cast<int>(max_nesting);
    return !too_deep;
  };
  const Json parsed = Json::parse(manifest, watch_depth, false);
  if (parsed.is_structured() && !too_deep) {
    return JsonRewriter(files, old_id, id)
               .rewrite(parsed, nullptr)
               .dump(2, ' ', false, Json::error_handler_t::replace) +
           "\n";
  }
  std::vector<std::string> lines = split(manifest, '\n');
  for (std::string& line : lines) {
    for (const Rewritten& file : files) {
      if (line.find(file.from.path) == std::string::npos) continue;
      line = replace_all(with_new_digests(line, file), file.from.path, file.to.path);
    }
  }
  return join(lines, "\n");
}

}  // namespace rerunproof::records
