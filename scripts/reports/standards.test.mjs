import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import Ajv from "ajv";
import addFormats from "ajv-formats";

import { BANK, MIESC, ROOT, onPath, project } from "./support.mjs";

const SCHEMA = path.join(import.meta.dirname, "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
const SUPPRESSED = BANK.replace("(bool ", "// miesc-ignore reentrancy: known\n(bool ").replace(
  "VulnerableBank",
  "Other",
);
const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

test("SARIF validates against the schema of SARIF 2.1.0", () => {
  const ajv = addFormats(new Ajv({ strict: false, unicodeRegExp: false, validateSchema: false }));
  const { $schema, id, ...schema } = readJson(SCHEMA);
  assert.match($schema + id, /json-schema/);
  const validate = ajv.compile(schema);

  const site = project({ "Empty.sol": "pragma solidity 0.8.30;" });
  const logs = [site.miesc("scan", "--format=sarif", "--output=-")];
  site.write("my src/Bänk.sol", BANK);
  site.miesc("scan", "--output=old.json");
  site.write("Other.sol", SUPPRESSED);
  site.miesc("triage", "set", readJson(site.at("old.json")).findings[0].id, "accepted");
  site.miesc("triage", "add", "--title=No tests", "--severity=high");
  site.write("Broken.sol", "contract {");
  logs.push(site.run(MIESC, ["scan", "--format=sarif", "--baseline=old.json"]).stdout);

  for (const log of logs) assert.ok(validate(JSON.parse(log)), ajv.errorsText(validate.errors));
  const { results } = JSON.parse(logs[1]).runs[0];
  assert.deepEqual(results.flatMap((result) => result.suppressions.map(({ kind }) => kind)).sort(), [
    "external",
    "inSource",
  ]);
  assert.ok(!validate({ ...JSON.parse(logs[0]), version: "2" }));
});

test("the workflow passes actionlint", { skip: !onPath("actionlint") && "actionlint is not installed" }, () => {
  const site = project({
    ".git/HEAD": "",
    "node_modules/miesc-action/action.yml": fs.readFileSync(path.join(ROOT, "action.yml")),
  });
  site.miesc("init", "--workflow");
  const { status, stdout, stderr } = site.run("actionlint", []);
  assert.equal(status, 0, stdout + stderr);
});

test("our own workflows pass actionlint", { skip: !onPath("actionlint") && "actionlint is not installed" }, () => {
  const folder = path.join(ROOT, ".github/workflows");
  const workflows = fs.readdirSync(folder).map((name) => path.join(folder, name));
  const { status, stdout, stderr } = project({}).run("actionlint", workflows);
  assert.equal(status, 0, stdout + stderr);
});

test("the action gives SARIF without dismissed findings, a summary and the exit code", () => {
  const site = project({ "my src/Bank.sol": BANK, "my src/Other.sol": SUPPRESSED, "temp/miesc-build/bin/.keep": "" });
  fs.symlinkSync(MIESC, site.at("temp/miesc-build/bin/miesc"));
  const { status, stderr } = site.run(path.join(ROOT, "scripts/action"), ["run"], {
    RUNNER_TEMP: site.at("temp"),
    GITHUB_OUTPUT: site.at("outputs"),
    GITHUB_STEP_SUMMARY: site.at("summary"),
    INPUT_COMMAND: "scan",
    INPUT_PATH: "my src",
    INPUT_DIFF: "",
    INPUT_FAIL_ON: "medium",
    INPUT_ARGS: "--min-severity\nhigh",
  });
  assert.equal(status, 0, stderr);
  const outputs = Object.fromEntries(
    fs
      .readFileSync(site.at("outputs"), "utf8")
      .split("\n")
      .map((line) => line.split("=")),
  );
  assert.equal(outputs["exit-code"], "1");
  const files = readJson(outputs.sarif).runs[0].results.map(
    (result) => result.locations[0].physicalLocation.artifactLocation.uri,
  );
  assert.deepEqual(files, ["my%20src/Bank.sol"]);
  assert.match(fs.readFileSync(site.at("summary"), "utf8"), /Suppressed by comments in the code: 1 High/);
});
