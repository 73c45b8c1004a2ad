#include "support/secret_patterns.h"

#include <unistd.h>

#include <algorithm>
#include <boost/regex.hpp>

#include "model/text.h"
#include "model/urls.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongestSearched = 1 << 18;  // Boost gives up on a search that takes too many steps.
constexpr std::size_t kShortestKey = 8;
constexpr char kBetweenWords = '\x0b';  // White space to every pattern, and in no ordinary argument.

// As db_password, from DB_PASSWORD_2, dbPassword or --db-password.
std::string snake_case(const std::string& name) {
  static const boost::regex joint("[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])");
  static const boost::regex ends("^_+|[_0-9]+$");
  return lower_case(boost::regex_replace(boost::regex_replace(name, joint, "_"), ends, ""));
}

bool only_refers(const std::string& value) {
  static const boost::regex reference(
      R"(\$[{(@]|\$([A-Z_0-9]+|[a-z_]+)(?!\w)|\{\{|\{[a-z_]+(\.\w+)?\}|%\(|%s$|`|\*\*\*$|<\w+>$)");
  return boost::regex_search(value, reference, boost::match_continuous);
}

bool is_a_real_path(const std::string& value) {
  return value.find('/') != std::string::npos && ::access(value.c_str(), F_OK) == 0;
}

// A pattern calls the secret `v`. If it has a group `n`, that name decides.
struct PlacePattern {
  boost::regex pattern;
  bool takes_words = true;  // If not, it fits prose too, so the value must be more than an ordinary word.
};

const std::vector<PlacePattern>& place_patterns() {
  static const std::vector<PlacePattern> patterns = [] {
    const std::string name = R"((?=[\w.-]{0,64}?(?i:pass|pw|secret|token|key|auth|cred|sig))(?<n>[\w.-]{1,128}+))";
    const std::string quoted = R"re((?:'(?<v>(?:'\\''|[^'\n\x0b])++)'|"(?<v>(?:\\.|[^"\\\n\x0b])++)"))re";
    const std::string value = "(?:" + quoted + R"(|(?<v>[^\s&;,'"]++)))";
    const std::string argument = R"((?:(?<=\x0b)(?<v>[^\x0b]++)|)" + value + ")";
    const std::string gap = R"([ \t\x0b]++)";
    const std::string options = R"([^\n;|]{0,512}?\s['"]?)";
    const std::string user = R"((?<![^\s'"])(?:-u|--user|--proxy-user|--auth)[\s=]*+['"]?)";
    const auto place = [](const std::string& text, bool takes_words = true) {
      return PlacePattern{boost::regex(text), takes_words};
    };
    return std::vector{
        place(R"(://(?:[^\s:/"]*+:(?<v>[^\s/"]+)|(?<v>[\w-]{20,}+):?)@)"),
        place(R"(://(?=[^\s'"]{0,256}?(?i:hooks?[./]|hc-ping\.|/services/T|telegram\.org/bot))[^\s/'"]++/)"
              R"((?<v>[^\s'"<>),;\\]{8,}+))",
              false),
        place(R"((?<![\w.-]))" + name + "(?=(?:=(?!=)" + value + R"(|["']? *+(?::|=>?) *+)" + quoted + "))"),
        place(R"((?<![\w./-]))" + name + R"(: ++(?<v>[^\s,;'"]++))", false),
        // An argument that sets one value, as opposed to a script that starts by setting one.
        place(R"((?<!-c)(?<!--setup)\x0b(?=-|\S++\x0b))" + name + R"(=(?<v>[^\x0b=]++=*+)(?=\x0b))"),
        place(R"((?<![^\s'"])(?=--?\w))" + name + gap + "(?![-|<>])" + argument),
        place(R"((?i:\bbearer|authorization["']?: *+["']?(?:basic|token|apikey)) ++)" + value),
        place(R"((?i:\b(?:password|identified by|secret)) (?='))" + quoted),
        place(user + R"((?:[\w.@-]++:(?!//|\d++(?![^\s'"]))(?<v>[^\s'"]++)|(?<v>[\w-]{16,}+):(?![^\s'"])))"),
        place("(?:mysql|mariadb)" + options + R"(-p(?:(?<=\x0b-p)(?<v>[^\x0b]++)|)" + value + ")"),
        place("(?:(?:sshpass|mongo(?:sh|dump|restore|import|export))" + options + "-p|redis-cli" + options +
              "-a|(?:sqlcmd|bcp)" + options + "-P)" + gap + argument),
        place(R"(\b(?<v>(?:[sr]k_(?:live|test)_|gh[pos]_|github_pat_|glpat-|xox[abp]-)[\w-]{10,}+))"),
    };
  }();
  return patterns;
}

}  // namespace

std::vector<TextSpan> united(std::vector<TextSpan> spans) {
  std::ranges::sort(spans);
  std::vector<TextSpan> apart;
  for (const TextSpan& span : spans) {
    if (apart.empty() || span.start >= apart.back().start + apart.back().size) apart.push_back(span);
    apart.back().size = std::max(apart.back().size, span.start + span.size - apart.back().start);
  }
  return apart;
}

bool is_ordinary_word(const std::string& value) {
  static const boost::regex word(R"((?:[A-Z]?[a-z_]{1,20}|[A-Z_]{1,20})\d{0,4}|\d+)");
  return boost::regex_match(value, word);
}

bool is_secret_setting(const std::string& name, const std::string& value) {
  static const boost::regex harmless(
      "(no|ask|use|skip|show|prompt)_.*|"
      "(.*_)?(page|next|last|continuation|sync|cursor|resume|idempotency|pad|eos)_?token|"
      "(.*_)?(sort|primary|partition|foreign|unique|merge|join|dist|distribution|cluster|clustering|shard|hash|range|"
      "row|record|group|order|natural|surrogate|business|dedup|dedupe|replication|incremental|cursor|state|last|cache|"
      "lock|routing|idempotency|object|s3|file|source|target|input|output|public|date|time|batch|id|gpg)_key|"
      ".*_(file|path|dir|url|uri|endpoint|name|id|arn|type|column|field|header|env|var|stdin|address)");
  static const boost::regex sure(
      "(.*(password|passwd|passphrase|secret|token|(api|access|secret|private)_?key)|.+_(pass|pwd|pw))"
      "(_(raw|base|value|prod|production|dev|test|staging))?");
  static const boost::regex likely(
      ".+_(key|pat|auth)|(.*_)?(credentials?|signature|sig|authorization)|"
      "(.*_)?(password|secret|token|api_key)_.*");
  static const boost::regex no_key(R"(.*([, ]|_(id|at|date|key|name)$|\.[a-z]{2,7}$).*|[\d.:TZ-]+)");
  if (value.empty() || only_refers(value) || is_a_real_path(value)) return false;
  const std::string words = snake_case(name);
  if (boost::regex_match(words, harmless)) return false;
  if (boost::regex_match(words, sure)) return true;
  // A shell has PWD, and dbt prints PASS=12.
  if (words == "pass" || words == "pwd" || words == "pw")
    return !value.starts_with('/') && value.find_first_not_of("0123456789") != std::string::npos;
  const bool may_be_a_key = value.size() >= kShortestKey || !is_ordinary_word(value);
  return boost::regex_match(words, likely) && may_be_a_key && !boost::regex_match(value, no_key);
}

std::vector<TextSpan> secret_places(const std::string& text) {
  const auto end = text.begin() + static_cast<std::ptrdiff_t>(std::min(text.size(), kLongestSearched));
  std::vector<TextSpan> spans;
  for (const auto& [pattern, takes_words] : place_patterns()) {
    for (boost::sregex_iterator match(text.begin(), end, pattern); match != boost::sregex_iterator(); ++match) {
      const boost::ssub_match& name = (*match)["n"];
      const boost::ssub_match& value = (*match)["v"];
      if (name.matched ? !is_secret_setting(name, value) : only_refers(value)) continue;
      if (!takes_words && is_ordinary_word(value)) continue;
      spans.push_back({static_cast<std::size_t>(value.first - text.begin()), static_cast<std::size_t>(value.length())});
    }
  }
  return united(std::move(spans));
}

std::vector<std::vector<TextSpan>> secret_places(const std::vector<std::string>& words) {
  const std::vector<TextSpan> in_all = secret_places(join(words, {&kBetweenWords, 1}) + kBetweenWords);
  std::vector<std::vector<TextSpan>> places;
  std::size_t start = 0;
  for (const std::string& word : words) {
    places.emplace_back();
    for (const TextSpan& span : in_all) {
      if (span.start >= start && span.start < start + word.size())
        places.back().push_back({span.start - start, std::min(span.size, start + word.size() - span.start)});
    }
    start += word.size() + 1;
  }
  return places;
}

std::vector<std::string> secrets_in(const std::vector<std::string>& words) {
  const std::vector<std::vector<TextSpan>> places = secret_places(words);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const TextSpan& span : places[i]) {
      const std::string value = words[i].substr(span.start, span.size);
      values.insert(values.end(), {value, percent_decoded(value), without_escapes(value)});
      // The end of a webhook's path is its token, which a program may print alone.
      const std::string last = value.substr(value.rfind('/') + 1);
      if (last.size() >= kShortestKey && !is_ordinary_word(last)) values.push_back(last);
    }
  }
  return values;
}

std::vector<std::string> secrets_of_setting(const std::string& name, const std::string& value) {
  static const boost::regex hook("hook|slack|teams|discord|ping_url|heartbeat|healthcheck", boost::regex::icase);
  static const boost::regex url(R"(https?://[^/\s]+/(\S{8,}))");
  std::vector<std::string> values = secrets_in({value});
  if (boost::smatch parts; boost::regex_search(name, hook) && boost::regex_match(value, parts, url)) {
    if (!only_refers(parts.str(1))) values.push_back(parts.str(1));
  } else if (is_secret_setting(name, value)) {
    values.push_back(value);
  }
  return values;
}

std::string without_escapes(const std::string& quoted_text) {
  static const boost::regex escape(R"('\\(')'|\\([\\"'$`]))");
  return boost::regex_replace(quoted_text, escape, "$1$2");
}

}  // namespace rerunproof
