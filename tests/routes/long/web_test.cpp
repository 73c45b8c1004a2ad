// HTTP and HTTPS at the pipeline's own URL.
#include "tests/routes/fixture.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Web : public OwnNetwork {
 protected:
  void SetUp() override {
    OwnNetwork::SetUp();
    NEEDS_TOOL(folder.shell("python3 -c 'import requests'").status == 0, "Python's requests is not installed");
  }
};

constexpr const char* kHook = "side_effects: ['https://hooks.chat.test']\n";

TEST_F(Web, EveryClientTrustsTheThrowawayAuthority) {
  NEEDS_NODE();
  folder.shell(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=corp -keyout key -out corp.pem");
  const std::string url = "'https://hooks.chat.test/services/T0123/B0456/abc789'";
  const std::vector<std::string> clients = {
      "curl -sSf -d loaded " + url,
      "curl -sSf --cacert corp.pem -d loaded " + url,
      "python3 -c \"import urllib.request as u; u.urlopen(" + url + ", b'loaded')\"",
      "python3 -c \"import requests; assert requests.post(" + url + ", 'loaded').json() == {}\"",
      "python3 -c \"import requests, certifi; requests.post(" + url + ", 'loaded', verify=certifi.where())\"",
      "node -e \"fetch(" + url + ", {method: 'POST', body: 'loaded'})\""};
  for (const std::string& client : clients) {
    EXPECT_EQ(replay(client, kHook, "https_proxy=http://127.0.0.1:3128 SSL_CERT_FILE=$PWD/corp.pem"), 1)
        << client << said;
    EXPECT_THAT(said, HasSubstr("https://hooks.chat.test"));
    EXPECT_THAT(folder.read("../out/report.json"), Not(HasSubstr("abc789")));
  }
}

TEST_F(Web, InitProposesAWebhookButNotALibrarysTelemetry) {
  folder.write("../library.sh", "curl -sf -d used https://usage.vendor.test/v1 || true");
  folder.write("job.sh",
               std::string("sh ../library.sh\n") + kLoad +
                   "test -e sent || { curl -sSf -d loaded https://hooks.chat.test/loads && $REMEMBER sent; }");
  ASSERT_EQ(shell("REMEMBER=true rerunproof init -- sh job.sh"), 0) << said;
  EXPECT_THAT(folder.read("rerunproof.yaml"), HasSubstr("\nside_effects: [\"https://hooks.chat.test\"]\n"));
  EXPECT_EQ(run("--only replay", "REMEMBER=true"), 1) << said;
  EXPECT_EQ(run("--only replay", "REMEMBER=touch"), 0) << said;
  EXPECT_THAT(notes(), HasSubstr("usage.vendor.test:443"));
}

TEST_F(Web, AWebhookThatFailsMustNotCostRows) {
  const std::string notify = "curl -sSf -d loaded http://hooks.chat.test/loads\n";
  const std::string load = "sqlite3 app.db 'create table if not exists t (a); insert into t values (1)'\n";
  folder.write("rerunproof.yaml", std::string("run: sh -e job.sh\ntargets: [{sqlite: app.db}]\n") + kHook);
  folder.write("job.sh", load + notify);
  EXPECT_EQ(run("--only side-effect"), 1) << said;
  folder.write("job.sh", kLoad + notify);
  EXPECT_EQ(run("--only side-effect"), 0) << said;
}

TEST_F(Web, AKillBetweenTheCommitAndItsNoticeIsTried) {
  const std::string notify = "curl -sSf -d loaded https://hooks.chat.test/loads\n";
  folder.write(
      "rerunproof.yaml",
      std::string("run: sh -e job.sh\ntargets: [{sqlite: app.db}]\npromises: {notices: at-least-once}\n") + kHook);
  folder.write("job.sh", std::string("test -e done && exit\n") + kLoad + "touch done\n" + notify);
  EXPECT_EQ(run("--only recovery"), 1) << said;
  folder.write("job.sh", std::string("test -e done && exit\n") + kLoad + notify + "touch done\n");
  EXPECT_EQ(run("--only recovery"), 0) << said;
}

TEST_F(Web, ASourceIsServedAtItsAddressWithItsLinks) {
  folder.write("api.py", R"(import http.server, json, sys
class Api(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        first = self.path == '/orders'
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({'id': 1 if first else 2, 'next': first and f'http://127.0.0.1:{sys.argv[1]}/more'}).encode())
http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), Api).serve_forever())");
  folder.write("load.py", R"(import os, requests
url, ids = 'https://api.shop.test/orders', ['id']
while url:
    assert url.startswith('https://api.shop.test/')
    try:
        page = requests.get(url).json()
    except OSError:
        if os.environ['ON_ERROR'] == 'raise': raise
        break
    url, ids = page['next'], ids + [str(page['id'])]
open('.aside', 'w').write('\n'.join(ids))
os.replace('.aside', 'orders.csv'))");
  folder.write("rerunproof.yaml", R"(run: python3 load.py
targets: [{files: orders.csv}]
sources: {shop: {http: "python3 -S api.py {port}", address: "https://api.shop.test"}})");
  EXPECT_EQ(run("--only connection --depth light", "ON_ERROR=stop"), 1) << said;
  EXPECT_EQ(run("--only connection --depth light", "ON_ERROR=raise"), 0) << said;
}

}  // namespace
}  // namespace rerunproof::test
