import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import { test } from "node:test";

import { MIESC, project } from "./support.mjs";

test("a download trusts the machine's own certificate authorities, and no stranger", async (t) => {
  const site = project({});
  const certify = (name, ...more) => {
    const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`];
    const { status, stderr } = site.run("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...files, ...more]);
    assert.equal(status, 0, stderr);
  };
  certify("company", "-subj", "/CN=Company");
  const extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"];
  certify("proxy", "-subj", "/CN=Proxy", "-CA", "company.pem", "-CAkey", "company.key", ...extensions);

  const [key, cert] = ["proxy.key", "proxy.pem"].map((name) => fs.readFileSync(site.at(name)));
  const server = https.createServer({ key, cert }, (_, response) => response.writeHead(404).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());

  const args = ["tools", "install", "echidna", `--release-mirror=https://127.0.0.1:${server.address().port}`];
  const complaint = (more) =>
    new Promise((resolve) => execFile(MIESC, args, { env: { ...site.env, ...more } }, (_, __, stderr) => resolve(stderr)));
  assert.match(await complaint({}), /UnknownIssuer/);
  assert.match(await complaint({ SSL_CERT_FILE: site.at("company.pem") }), /status: 404/);
});
