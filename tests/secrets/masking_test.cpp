#include <gmock/gmock.h>

#include "support/secrets.h"
#include "support/settings_files.h"

namespace rerunproof {
namespace {

using namespace ::testing;

TEST(Masking, GoesByPlaceAlone) {
  const std::map<std::string, std::string> masked = {
      {"mysql://me:p@ss@host/db x?token=abc&y=1", "mysql://me:***@host/db x?token=***&y=1"},
      {R"({"password": "a b"} Bearer ey.J)", R"({"password": "***"} Bearer ***)"},
      {"URL=https://h.test/a?api_key=k1", "URL=https://h.test/a?api_key=***"},
      {"load --password etl --api-key 'a b' --token=t", "load --password *** --api-key '***' --token=***"},
      {"mysql -h db -P 3306 -uetl -pq1 shop", "mysql -h db -P 3306 -uetl -p*** shop"},
      {"curl -u etl:pw -H 'X-Api-Key: k-1'", "curl -u etl:*** -H 'X-Api-Key: ***'"},
      {"Authorization: Basic ZXRsOnB3", "Authorization: Basic ***"},
      {"POST https://hooks.chat.test/services/T0/B0/x9Y failed", "POST https://hooks.chat.test/*** failed"},
      {"Server=h;Uid=etl;Pwd=q-1;", "Server=h;Uid=etl;Pwd=***;"},
      {"create role r password 'q1'", "create role r password '***'"}};
  for (const auto& [text, expected] : masked) {
    EXPECT_EQ(without_secrets(text), expected);
    EXPECT_EQ(without_secrets(expected), expected);
  }
}

TEST(Masking, LeavesOtherTextAlone) {
  for (const char* text :
       {R"(load --password "$PW" --token={secret.T} x://me:${PW}@h)", "Done. PASS=12 WARN=0", "PWD=/gone/away",
        "SORT_KEY=created_on PRIMARY_KEY=order_number PARTITION_KEY=2026-03-01", "--key order_id --sort-key sequence",
        "GET /orders?page_token=abc123", "Unexpected token: end", "psql --no-password shop", "mysql -p shop",
        "mkdir -pv out", "docker run -u 1000:1000 image", "date -u +%H:%M", "PASSWORD_FILE=/run/secrets/db",
        "http://127.0.0.1:8080/orders/2026-03-01", "CUSTOMER_KEY=customer_id max_tokens=100"})
    EXPECT_EQ(without_secrets(text), text);
}

TEST(Masking, FindsAListedValueHoweverItIsEscaped) {
  learn_secret("it's <a&b>/\"é");
  for (const char* spelling : {"it's <a&b>/\"é", R"(it's <a&b>\/\"\u00e9)", "it%27s+%3Ca%26b%3e%2F%22%C3%A9",
                               "it'\\''s <a&b>/\"é", "it&#x27;s &lt;a&amp;b&gt;/&quot;é", R"(it\'s <a&b>/"\xc3\xa9)"})
    EXPECT_EQ(without_secrets(std::string("[") + spelling + "]"), "[***]");
}

TEST(Masking, KeepsWeakPasswordsFromGarblingNames) {
  learn_secrets({"postgres", "etl", "loader", "depot"});
  spare_name("data/depot.db");
  EXPECT_THAT(known_secrets(), IsSupersetOf({"postgres", "etl", "loader", "depot"}));
  EXPECT_EQ(without_secrets("postgres etl depot uploader loader"), "postgres etl depot uploader ***");
  EXPECT_EQ(name_without_secrets("doubled-rows:loader"), "doubled-rows:loader");
}

TEST(Masking, KnowsWholeArguments) {
  EXPECT_THAT(secrets_in({"env", "PGPASSWORD=a;b", "load", "--password", "d&'e", "--token=f,g", "mysql", "-ph;i"}),
              IsSupersetOf({"a;b", "d&'e", "f,g", "h;i"}));
  EXPECT_THAT(secrets_in({"bash", "-ec", "TOKEN=q1 load; true"}), Each(Eq("q1")));
  EXPECT_THAT(secrets_in({"x://u:p%40ss@h"}), IsSupersetOf({"p%40ss", "p@ss"}));
}

TEST(Masking, TakesThePasswordOutOfAConnectionString) {
  EXPECT_EQ(without_password("postgresql://me:pw@host:5432/db?password=pw"), "postgresql://me@host:5432/db");
  EXPECT_EQ(without_password("mysql://me:pw@host/db"), "mysql://me@host/db");
  EXPECT_EQ(without_password("host=h password = 'a \\' b' dbname=d"), "host=h dbname=d");
}

TEST(SettingsFiles, GiveTheirSecretsAndNothingElse) {
  const std::map<std::string, std::string> files = {
      {"/p/.env",
       "\xef\xbb\xbf"
       "export DB_PASSWORD=\"q 1\"\r\nSORT_KEY=created_on\r\nHOST=db\r\n"},
      {"/p/.env.local", "# TOKEN=old\nTOKEN=q 1 # rotated\nOTHER_TOKEN=${TOKEN}\n"},
      {"/etc/etl/prod.env", "DATABASE_URL='x://etl:q%201@db/shop'\n"},
      {"/p/db.ini", "[db]\nuser = etl\npassword = q 1\n"},
      {"/p/.dlt/secrets.toml", "[db]\nlogin = {user = \"etl\", password = \"q 1\"}\n"},
      {"/p/profiles.yml", "dev: {pass: q 1, unique_key: order_number}\n"},
      {"/p/template.yml", "host: {{ env_var('H') }}:{% x\npassword: q 1\n"},
      {"/p/tap.json", R"({"dbs": [{"clientSecret": "q\u00201", "replication_key": "modified"}]})"},
      {"/h/.pgpass", "# a:b:c:d:e\ndb:5432:*:etl:q 1\n"},
      {"/h/.netrc", "machine api.test login etl password \"q 1\"\n"},
      {"/p/settings.py", "PASSWORD = 'q 1'\nTOKEN = os.environ['TOKEN']\n"},
      {"/p/load.sh", "export PGPASSWORD='q 1'\nTOKEN=$(cat t)\n"}};
  for (const auto& [path, text] : files)
    EXPECT_THAT(secrets_in_file(path, text), AllOf(Contains("q 1"), Each(AnyOf("q 1", "q%201")))) << path;
  EXPECT_THAT(secrets_in_file("/run/secrets/db", "q-1\n"), ElementsAre("q-1"));
  EXPECT_THAT(secrets_in_file("/p/.env", "ALERT_WEBHOOK=http://chat.test/in/a1b2c3\n"), Contains("in/a1b2c3"));
}

TEST(SettingsFiles, AreNeitherDataNorLibraries) {
  EXPECT_THAT(secrets_in_file("/p/users.json", R"([{"password": "q-1"}])"), IsEmpty());
  EXPECT_THAT(secrets_in_file("/p/last_token.txt", "q-1\n"), IsEmpty());
  EXPECT_THAT(secrets_in_file("/etc/nsswitch.conf", "passwd: files\n"), IsEmpty());
  EXPECT_THAT(secrets_in_file("/p/v/lib/python3.11/site-packages/a/b.ini", "password = q-1\n"), IsEmpty());
  EXPECT_THAT(secrets_in_file("/p/loop.yml", "a: &a [*a, *a, *a]\n"), IsEmpty());
}

}  // namespace
}  // namespace rerunproof
