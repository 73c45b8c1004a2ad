#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/config.h"
#include "model/footprint.h"
#include "reports/certificate/certificate.h"

// The files that a certificate is about. These throw UsageError, naming the file, if one cannot be read.
namespace rerunproof::cli {

// Under the file's own name, without its folder.
FileDigest digest_file(const std::filesystem::path& file);

// In order of name: `certify.files`, with everything in its folders; `certify.programs`, as found on the pipeline's
// PATH; and any other file of the config's folder that `run` or `setup` names.
std::vector<FileDigest> digest_publisher(const Config& config);

// `listed`, and every other file of the config's folder that a run read or executed, in order of name. Targets and
// side effects are data, and are left out. Throws Doubt if one has changed since `started`.
std::vector<FileDigest> with_files_read(std::vector<FileDigest> listed, const Footprint& footprint,
                                        const Config& config, std::filesystem::file_time_type started);

// What digest_publisher gives, and each other certified file of the config's folder that is still there.
std::vector<FileDigest> digest_as_certified(const std::vector<FileDigest>& certified, const Config& config);

// A sentence for each file that is altered, missing or new.
std::vector<std::string> changes_between(const std::vector<FileDigest>& certified,
                                         const std::vector<FileDigest>& found);

}  // namespace rerunproof::cli
