#include "reports/certificate/views.h"

#include <algorithm>

#include "model/text.h"
#include "reports/advice/check_profile.h"
#include "reports/certificate/clauses.h"
#include "reports/names.h"
#include "reports/render/formats.h"
#include "reports/render/html.h"
#include "reports/safe_text.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongestClauseNote = 300;

const std::vector<std::string> kSignatureCommands = {
    "jq -r .payload certificate.json | base64 -d > statement.json",
    "jq -r '.signatures[0].sig' certificate.json | base64 -d > signature",
    R"sh({ printf 'DSSEv1 28 application/vnd.in-toto+json %s ' "$(wc -c < statement.json)"; cat statement.json; } > message)sh",
    "openssl pkeyutl -verify -pubin -inkey public.pem -rawin -in message -sigfile signature"};

// In the order of Level.
constexpr const char* kLevelMeanings[] = {
    "That is below replay-safe, the lowest level, so it vouches for nothing.",
    "Replay-safe means that a batch can be run again, or late, and the data is still right. It says nothing of a run "
    "that is killed.",
    "Crash-safe means that a batch can be run again, or late, that a killed run leaves all of its batch or none, and "
    "that a retry finishes it. It says nothing of signals, failing disks, overlapping runs, clocks or power cuts.",
    "Hardened means that a batch can be run again, or late, that a killed run leaves all of its batch or none, and "
    "that a retry finishes it. Signals, failing disks and connections, overlapping runs, a moved clock, changed "
    "columns and power cuts do no harm either, unless a clause says that it was not tested."};

std::string shortfall_sentence(const Grade& grade) {
  if (grade.shortfalls.empty() || grade.level == Level::Hardened) return "";
  const auto next = static_cast<Level>(static_cast<int>(grade.level) + 1);
  return fmt::format("It is not {}: {}.", name_of(next), join(grade.shortfalls, "; "));
}

// What the level means, what keeps it from the next, and what no level speaks of.
Element level_element(const Grade& grade) {
  std::vector<std::string> outside;
  for (const CheckProfile& profile : all_check_profiles()) {
    if (!is_in_the_contract(std::string(profile.id))) outside.emplace_back(profile.id);
  }
  Element element{.lines = {kLevelMeanings[static_cast<std::size_t>(grade.level)], shortfall_sentence(grade),
                            fmt::format("{} lie outside the contract, and were not run: {}.",
                                        count_of(outside.size(), "check"), and_list(outside))}};
  std::erase(element.lines, "");
  return element;
}

Markup command_markup(const std::string& command) { return elements_markup({{Element::Kind::Command, {command}}}); }

std::string standing_of(const ClauseResult& clause) {
  return clause.claimed ? std::string(name_of(clause.status)) : "not claimed";
}

Markup certificate_fact(const char* label, const Markup& value) {
  return value.empty() ? Markup{} : markup("<dt>{}</dt><dd>{}</dd>\n", label, value);
}

Markup digest_markup(const FileDigest& file) {
  return markup(R"(<p>{}<br><code class="quiet">{}</code></p>)", file.name, file.sha256);
}

Markup reasons_markup(const std::map<std::string, std::string>& reasons) {
  Markup lines;
  for (const auto& [name, why] : reasons) lines += markup("<p><code>{}</code>: {}</p>", name, why);
  return lines.empty() ? markup("None") : lines;
}

Markup publisher_markup(const Certificate& certificate) {
  constexpr std::size_t kMostUnfolded = 6;
  Markup files;
  for (const FileDigest& file : certificate.publisher) files += digest_markup(file);
  if (certificate.publisher.size() <= kMostUnfolded) return files;
  return markup(R"(<details class="aside"><summary>{}</summary>{}</details>)",
                count_of(certificate.publisher.size(), "file"), files);
}

Markup scope_markup(const Certificate& certificate) {
  std::uint64_t scenarios = 0;
  for (const auto& [check, count] : certificate.scenarios) scenarios += count;
  Markup sizes;
  for (const std::string& phrase : size_phrases(certificate)) sizes += markup("<li>{}</li>", phrase);
  Markup facts = certificate_fact(
      "Sizes reached", sizes.empty() ? markup("None: the model check did not pass") : markup("<ul>{}</ul>", sizes));
  facts += certificate_fact("Datasets", reasons_markup(certificate.columns));
  facts += certificate_fact(
      "Tested on",
      markup("{}{}", join(certificate.targets, ", "),
             certificate.is_delivered ? ", with input that the vendor's own deliver command converted" : ""));
  facts += certificate_fact("Notifications", markup("{}", certificate.notices));
  facts += certificate_fact("Coverage", markup("{}, {} of {} kill points, seed {}", count_of(scenarios, "scenario"),
                                               with_commas(certificate.coverage.points_covered),
                                               with_commas(certificate.coverage.points), certificate.seed));
  facts += certificate_fact("Blind spots", reasons_markup(certificate.blind_spots));
  facts += certificate_fact("Waivers", reasons_markup(certificate.waivers));
  facts += certificate_fact("Ignored", reasons_markup(certificate.ignored));
  facts += certificate_fact("Publisher (SHA-256)", publisher_markup(certificate));
  facts += certificate_fact("Config", digest_markup(certificate.config));
  facts += certificate_fact("Report", digest_markup(certificate.report));
  facts += certificate_fact("Issued", markup("{}, by rerunproof {}", certificate.issued, certificate.harness_version));
  return markup(R"(<dl class="card facts">{}</dl>)", facts);
}

Markup signature_markup(const Certificate& certificate, const std::string& key_id) {
  if (key_id.empty()) {
    return markup(R"(<p class="card">Nobody signed this certificate, so <code>rerunproof verify</code> refuses it. )"
                  "<code>rerunproof certify --key</code> signs one.</p>");
  }
  const std::string verify =
      fmt::format("rerunproof verify certificate.json --key public.pem --level {}", name_of(certificate.grade.level));
  Markup recipe;
  for (const std::string& line : kSignatureCommands) recipe += markup("{}\n", line);
  Markup facts = certificate_fact(
      "Signed by",
      markup(
          R"(<p>The vendor, or whoever else ran the certification, with their own Ed25519 key. No third party vouches for it.</p>
<p><code id="key-id">{}</code></p><p>That is the SHA-256 of the public key in its DER form, not of the PEM file:</p>{}
<p class="quiet">Get the key from the vendor by a route that you trust, and save it as public.pem beside certificate.json. Run these commands in that folder. This page is not signed; certificate.json is the record.</p>)",
          key_id, command_markup("openssl pkey -pubin -in public.pem -outform DER | sha256sum")));
  facts += certificate_fact(
      "Check the signature alone",
      markup(
          R"(<p>This runs none of the vendor's code.</p>{}<details class="aside"><summary>Without rerunproof</summary>{}</details>)",
          command_markup(verify),
          markup(R"(<p class="command"><code>{}</code><button class="copy scripted">Copy</button></p>)", recipe)));
  facts += certificate_fact(
      "Check the claim",
      markup(
          R"(<p>Put the vendor's files in the same folder. <b>This runs the vendor's code on your machine</b>, with your rights, hundreds of times. Use a container or a machine that you can throw away.</p>{})",
          command_markup(verify + " --rerun " + shell_quote(certificate.config.name))));
  return markup(R"(<dl class="card facts">{}</dl>)", facts);
}

Markup clauses_markup(const Grade& grade) {
  Markup lists;
  for (const Level level : {Level::ReplaySafe, Level::CrashSafe, Level::Hardened}) {
    Markup rows;
    for (const ClauseResult& clause : grade.clauses) {
      if (clause.level != level) continue;
      rows += markup("<li><span class=\"badge {}\">{}</span><span>{}. {}{}</span></li>\n",
                     clause.claimed ? name_of(clause.status) : "waived", standing_of(clause), clause.number,
                     clause.title, markup_if(R"(<br><span class="quiet">{}</span>)", clause.note));
    }
    lists += markup(R"(<div class="card clauses"><h3>For {}</h3><ul>{}</ul></div>)", name_of(level), rows);
  }
  return lists;
}

Markup capabilities_markup(const Certificate& certificate) {
  const auto row = [](const char* label, const char* tone, const std::vector<std::string>& names) {
    Markup badges;
    for (const std::string& name : names) badges += markup(R"(<span class="badge {}">{}</span> )", tone, name);
    return certificate_fact(label, badges.empty() ? markup("None") : badges);
  };
  if (certificate.contract_version < 2) return {};
  // A claim is green only once it is borne out.
  return markup(R"(<dl class="card facts">{}{}</dl>)",
                row("Capabilities claimed", certificate.grade.level == Level::None ? "waived" : "pass",
                    capabilities_in(certificate.grade, true)),
                row("Not claimed, and not tested", "waived", capabilities_in(certificate.grade, false)));
}

}  // namespace

std::string level_sentence(const Certificate& certificate) {
  const Level level = certificate.grade.level;
  return fmt::format("{} earns {} under version {} of the publisher contract.", certificate.name,
                     level == Level::None ? "no level" : "the level " + name_of(level), certificate.contract_version);
}

std::string claims_sentence(const Certificate& certificate) {
  if (certificate.contract_version < 2) return "";
  const auto listed = [&](bool claimed) {
    const std::vector<std::string> names = capabilities_in(certificate.grade, claimed);
    return names.empty() ? "none" : join(names, ", ");
  };
  return fmt::format("Capabilities claimed: {}. Not claimed: {}.", listed(true), listed(false));
}

std::vector<std::string> size_phrases(const Certificate& certificate) {
  static const std::pair<const char*, const char*> kPhrases[] = {
      {"batch_records", "a batch of {} records"},
      {"killed_batch_records", "kills in a batch of {} records"},
      {"batches", "a history of {} batches"},
      {"text_characters", "text of {} characters"},
      {"key_characters", "keys of {} characters"},
      {"id_characters", "batch ids of {} characters"},
      {"integer_bits", "the bounds of {}-bit integers"},
      {"decimal_digits", "decimals of {} digits"},
      {"years_apart", "times {} years apart"},
      {"fraction_digits", "times with {} digits after the second"}};
  std::vector<std::string> phrases;
  for (const auto& [name, pattern] : kPhrases) {
    if (const auto found = certificate.sizes.find(name); found != certificate.sizes.end())
      phrases.push_back(fmt::format(fmt::runtime(pattern), with_commas(found->second)));
  }
  return phrases;
}

std::string render_clauses(const Certificate& certificate) {
  std::string text;
  Level level = Level::None;
  for (const ClauseResult& clause : certificate.grade.clauses) {
    if (clause.level != level) text += name_of(level = clause.level) + "\n";
    text += fmt::format("  {:<12} {:>2}. {}\n", standing_of(clause), clause.number, printable(clause.title));
    if (!clause.note.empty())
      text += fmt::format("{:19}{}\n", "", without_log_commands(printable(clause.note, kLongestClauseNote)));
  }
  text += "\n";
  const std::string sizes = join(size_phrases(certificate), "; ");
  for (const std::string& sentence : {sizes.empty() ? "" : "Sizes reached: " + sizes + ".", level_sentence(certificate),
                                      claims_sentence(certificate), shortfall_sentence(certificate.grade)}) {
    if (!sentence.empty()) text += without_log_commands(printable(sentence)) + "\n";
  }
  return text;
}

std::string render_certificate_summary(const Certificate& certificate, const Report& report, bool is_signed) {
  Document document(report);
  const std::string level = level_sentence(certificate) + (is_signed ? "" : " The certificate is not signed.");
  document.details.insert(document.details.begin(),
                          {element_of(Element::Kind::Text, level, "Level"), level_element(certificate.grade),
                           element_of(Element::Kind::Text, claims_sentence(certificate))});
  return render_markdown(document);
}

std::string render_certificate_page(const Certificate& certificate, const Report& report, const std::string& key_id) {
  const Level level = certificate.grade.level;
  Document document(report);
  const std::string verdict = report.verdict == Verdict::Pass ? "" : document.sentence;
  document.details.insert(document.details.begin(),
                          {level_element(certificate.grade), element_of(Element::Kind::Text, verdict, {}, true)});
  document.word = level == Level::None ? "No level earned" : name_of(level);
  document.tone = level == Level::None ? Verdict::Fail : verdict.empty() ? Verdict::Pass : Verdict::Inconclusive;
  document.sentence = level_sentence(certificate);
  document.caution = key_id.empty() ? "not signed" : "";
  return render_html(document,
                     {{"certificate", "Clauses", clauses_markup(certificate.grade)},
                      {"signature", "Signature", signature_markup(certificate, key_id)},
                      {"scope", "What was certified", scope_markup(certificate)}},
                     capabilities_markup(certificate));
}

}  // namespace rerunproof
