#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/check.h"
#include "scenarios/records/generate/stories.h"

// What the checks that look inside records start from.
namespace rerunproof::records {

// A profile of the samples, and what this pipeline takes.
struct Source {
  std::shared_ptr<const Profile> profile;
  Features features;
  std::vector<std::string> notes;       // One for each feature that is left out.
  std::vector<DraftSeries> unrefused;   // Well-behaved batches, one of which fails after changing the data.
  std::optional<std::string> unusable;  // Why even the plainest batches are of no use.
};

// Well-behaved batches with all these features.
DraftSeries probed_draft(const Profile& profile, const Features& features);

// Runs the pipeline on well-behaved generated batches, and leaves out the features that it fails on even there.
// Throws as profile_of does.
Source probe_source(const Oracle& oracle);

// The same, but throws CannotGenerate if the pipeline fails on the plainest, or ignores them.
Source source_for(const Oracle& oracle);

// The first step that failed and yet changed the data. Nothing if `atomicity` is waived, which allows half a batch.
std::optional<Violation> unrefused_batch(const History& history, const Oracle& oracle);

std::optional<Unmet> needs_records(const Config& config, const Abilities& abilities);

// The plan that `make` gives, or a skipped one if it throws CannotGenerate.
Plan plan_or_skip(const std::function<Plan()>& make);

using ToExperiment = std::function<Experiment(const DraftSeries&)>;

// PlanOptions::cases experiments, drawn with RapidCheck. The first holds every shape.
std::vector<Experiment> draw_experiments(const Source& source, const ToExperiment& convert, const PlanOptions& options,
                                         std::string_view stream);

// An experiment that shrinks as its draft does.
Experiment shrinkable_experiment(const std::shared_ptr<const Profile>& profile, const DraftSeries& draft,
                                 const ToExperiment& convert);

}  // namespace rerunproof::records
