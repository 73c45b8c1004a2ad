#pragma once

// The files in assets/, which the build embeds.
namespace rerunproof {

extern const char* const kReportStyle;
extern const char* const kReportScript;

}  // namespace rerunproof
