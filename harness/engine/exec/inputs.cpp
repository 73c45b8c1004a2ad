#include "engine/exec/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "engine/exec/cut_rows.h"
#include "model/error.h"
#include "model/text.h"
#include "scenarios/damage.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

constexpr int kDeepestLinks = 8;

std::string last_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Tree replacing(const Tree& input, const std::string& below, const Tree& entry) {
  return below.empty() ? entry : input.with(below, entry);
}

// DVC and git-annex leave links in place of files.
Tree with_links_followed(BlockStore& store, Tree input, const fs::path& real, int depth = 0) {
  Tree(input).for_each_file([&](const std::string& path, const Tree& file) {
    std::error_code broken;
    const fs::path destination = file.kind() == Tree::Kind::Symlink ? fs::canonical(real / path, broken) : "";
    if (destination.empty() || fs::is_other(destination) || is_within(real.native(), destination.native())) return;
    if (depth == kDeepestLinks)
      throw UsageError(fmt::format("{}: its symbolic links form a loop", (real / path).string()));
    input = input.with(path, with_links_followed(store, import_tree(store, destination), destination, depth + 1));
  });
  return input;
}

}  // namespace

std::string path_below(const std::string& folder, const std::string& below) {
  return below.empty() ? folder : folder + "/" + below;
}

Inputs::Inputs(const Config& config, std::shared_ptr<BlockStore> store, Tree project)
    : config_(config), store_(std::move(store)), project_(std::move(project)) {
  const auto read = [this](const std::string& input) {
    const Tree inside = place_of(input) == input ? project_.at(input) : Tree();
    const bool is_plain = inside && inside.kind() != Tree::Kind::Symlink;
    const fs::path real = fs::weakly_canonical(fs::path(config_.folder) / input);
    return with_links_followed(*store_, is_plain ? inside : import_tree(*store_, real), real);
  };
  const std::string file = config.cut ? config.cut->file : "";
  cut_ = std::make_shared<CutRows>(config, store_, file.empty() ? "" : read_content(*store_, read(file)));
  samples_ = cut_->samples();
  for (const BatchSpec& batch : config.batches) {
    if (!config.cut && !batch.input.empty())
      samples_[batch.id] = batch.files ? with_files({}, *batch.files) : read(batch.input);
  }
  parquet_ = std::make_shared<ParquetInputs>(config, store_, samples_);
}

Tree Inputs::project_without_inputs() const {
  Tree project = project_;
  for (const BatchSpec& batch : config_.batches) {
    if (!batch.input.empty() && place_of(batch.input) == batch.input) project = project.with(batch.input, {});
  }
  return config_.cut && !config_.cut->file.empty() ? project.with(config_.cut->file, {}) : project;
}

WorldPtr Inputs::start(const Layout& layout, WorldPtr after_setup) const {
  return cut_->start(layout, std::move(after_setup));
}

WorldPtr Inputs::delivered(const Layout& layout, const WorldPtr& world, const std::vector<Tree>& inputs,
                           bool is_new) const {
  return cut_->delivered(layout, world, inputs, is_new);
}

std::string Inputs::place_of(const std::string& input) const {
  std::vector<std::string> names = split(input, '/');
  const auto leads_out = [](const std::string& name) { return name.empty() || name == ".." || name == "."; };
  bool is_outside = !input.empty() && std::erase_if(names, leads_out) > 0;
  for (std::size_t slash = 0; !is_outside && (slash = input.find('/', slash + 1)) != std::string::npos;) {
    is_outside = project_.at(input.substr(0, slash)).kind() == Tree::Kind::Symlink;
  }
  return is_outside ? path_below(kInputsFolder, join(names, "/")) : input;
}

const Tree& Inputs::sample(const std::string& id) const {
  const std::map<std::string, Tree>& samples = config_.cut ? cut_->samples() : samples_;
  const auto found = samples.find(id);
  if (found == samples.end()) throw UsageError(fmt::format("{}: has no batch {} with an input", config_.file, id));
  return found->second;
}

std::optional<Tree> Inputs::content_of(const Batch& batch) const {
  const std::optional<Files> files = parquet_->as_delivered(batch);
  if (!files) return std::nullopt;
  const Tree content = with_files(batch.sample.empty() ? Tree() : touched(sample(batch.sample)), *files);
  const std::optional<Tree> edited = batch.edit ? damaged(content, batch.edit) : content;
  return edited && config_.seal != nullptr ? sealed(*edited) : edited;
}

Tree Inputs::with_files(Tree input, const Files& files) const {
  for (const auto& [path, text] : files) input = replacing(input, path, make_file(*store_, text));
  return input;
}

Tree Inputs::sealed(const Tree& input) const {
  Files files;
  input.for_each_file([&](const std::string& path, const Tree& file) { files[path] = read_content(*store_, file); });
  return with_files(input, {{config_.manifest, config_.seal(files).at(config_.manifest)}});
}

Files Inputs::sample_files(const std::string& id, std::uint64_t limit) const {
  Files files;
  std::uint64_t bytes = 0;
  const auto add = [&](const std::string& path, const Tree& file) {
    if (file.kind() != Tree::Kind::File) return;
    if ((bytes += file.size()) > limit) {
      throw UsageError(fmt::format("{}: the input of batch {} is larger than the limit of {} for a sample",
                                   config_.file, id, count_of(limit, "byte")));
    }
    files[path] = parquet_->as_text(read_content(*store_, file));
  };
  const Tree& input = sample(id);
  input.kind() == Tree::Kind::Folder ? input.for_each_file(add) : add("", input);
  return files;
}

Digest Inputs::digest() const {
  DigestBuilder parts;
  for (const BatchSpec& batch : config_.batches) {
    const bool is_read = config_.cut ? cut_->samples().contains(batch.id) : !batch.input.empty();
    parts.add(batch.id).add(is_read ? sample(batch.id).digest() : Digest());
  }
  return parts.finish();
}

std::vector<std::string> Inputs::data_files(const Tree& input) const {
  if (input.kind() == Tree::Kind::File) return {""};
  if (input.kind() != Tree::Kind::Folder) return {};
  const Tree manifest = config_.manifest.empty() ? Tree() : input.at(config_.manifest);
  const std::string listing = manifest.kind() == Tree::Kind::File ? read_content(*store_, manifest) : "";
  std::vector<std::string> listed;
  std::vector<std::string> visible;
  input.for_each_file([&](const std::string& path, const Tree& file) {
    if (file.kind() != Tree::Kind::File || path == config_.manifest) return;
    const std::string name = last_name(path);
    if (listing.find(name) != std::string::npos) listed.push_back(path);
    if (!name.starts_with('.') && !name.starts_with('_')) visible.push_back(path);
  });
  return listed.empty() ? visible : listed;
}

std::optional<Tree> Inputs::damaged(const Tree& input, const Damage& damage) const {
  const bool is_folder = input.kind() == Tree::Kind::Folder;
  if (damage.kind == DamageKind::DropManifest) {
    if (!is_folder || config_.manifest.empty() || !input.at(config_.manifest)) return std::nullopt;
    return input.with(config_.manifest, {});
  }
  const std::vector<std::string> files = data_files(input);
  if (files.empty()) return std::nullopt;
  const std::string& path = files[damage.file % files.size()];
  const Tree file = input.at(path);
  if (damage.kind == DamageKind::Delete) return replacing(input, path, {});
  if (damage.kind == DamageKind::Stray) {
    if (!is_folder || input.at(stray_name(path))) return std::nullopt;
    return input.with(stray_name(path), make_file(*store_, read_content(*store_, file)));
  }
  const std::string content = read_content(*store_, file);
  const auto changed =
      parquet_->edited(content, damage.kind == DamageKind::Cut ? without_last_record : with_digit_altered);
  if (!changed) return std::nullopt;
  return replacing(input, path, make_file(*store_, *changed));
}

}  // namespace rerunproof
