#!/usr/bin/env node
// Gives the soljson.js beside this file the parts of solc's command line that analyzers use:
// --version, --standard-json and --combined-json.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { parseArgs } = require("node:util");

/**
 * @typedef {{ contents: string } | { error: string }} ReadResult
 * @typedef {{ version(): string, compile(input: string, callbacks: { import(name: string): ReadResult }): string }} Solc
 * @typedef {object} Soljson
 * @property {(name: string, returns: string, types?: string[]) => (...args: unknown[]) => unknown} cwrap
 * @property {(text: string, pointer: number, size: number) => void} [stringToUTF8]
 * @property {(size: number) => number} [_solidity_alloc]
 * @property {(size: number) => number} [_malloc]
 * @typedef {ReturnType<typeof parseCommandLine>["values"]} Options
 * @typedef {{ severity: string, formattedMessage: string }} Diagnostic
 * @typedef {{ id: number, ast?: object, legacyAST?: object }} SourceOutput
 * @typedef {{ [key: string]: Tree | undefined }} Tree
 * @typedef {{ errors?: Diagnostic[], sources?: Record<string, SourceOutput>, contracts?: Record<string, Record<string, Tree>> }} Output
 */

/**
 * Where standard JSON keeps each field of --combined-json.
 * @type {Record<string, string>}
 */
const COMBINED_FIELDS = {
  abi: "abi",
  bin: "evm.bytecode.object",
  "bin-runtime": "evm.deployedBytecode.object",
  devdoc: "devdoc",
  hashes: "evm.methodIdentifiers",
  metadata: "metadata",
  srcmap: "evm.bytecode.sourceMap",
  "srcmap-runtime": "evm.deployedBytecode.sourceMap",
  userdoc: "userdoc",
};
const QUOTED_BEFORE_0_8 = ["abi", "devdoc", "userdoc"];

function parseCommandLine() {
  return parseArgs({
    allowPositionals: true,
    options: {
      "allow-paths": { type: "string", multiple: true, default: [] },
      "base-path": { type: "string", default: "." },
      "combined-json": { type: "string" },
      "evm-version": { type: "string" },
      "include-path": { type: "string", multiple: true, default: [] },
      optimize: { type: "boolean", default: false },
      "optimize-runs": { type: "string", default: "200" },
      // With --standard-json, solc takes these two and still prints its answer. Certora's client passes them.
      "output-dir": { type: "string", short: "o" },
      overwrite: { type: "boolean" },
      "standard-json": { type: "boolean" },
      version: { type: "boolean" },
      "via-ir": { type: "boolean" },
    },
  });
}

/**
 * Emscripten copies a string argument onto the stack, reserving four bytes a character, and a large project overflows it.
 * @param {Soljson} soljson
 * @returns {Soljson}
 */
function passingInputOnHeap(soljson) {
  const { cwrap, stringToUTF8 } = soljson;
  const allocate = soljson._solidity_alloc ?? soljson._malloc;
  if (!allocate || !stringToUTF8) return soljson;
  soljson.cwrap = (name, returns, types) => {
    if (types?.[0] !== "string") return cwrap(name, returns, types);
    const compiled = cwrap(name, returns, ["number", ...types.slice(1)]);
    return (input, ...rest) => {
      const size = Buffer.byteLength(String(input)) + 1;
      const pointer = allocate(size);
      stringToUTF8(String(input), pointer, size);
      return compiled(pointer, ...rest);
    };
  };
  return soljson;
}

/** @returns {Solc} */
function loadCompiler() {
  const solc = require("solc/wrapper")(passingInputOnHeap(require(path.join(__dirname, "soljson.js"))));
  // Old builds install handlers that print their whole source on any error.
  process.removeAllListeners("uncaughtException");
  process.removeAllListeners("unhandledRejection");
  return solc;
}

/** @returns {string} */
function version() {
  const remembered = path.join(__dirname, "version.txt");
  if (fs.existsSync(remembered)) return fs.readFileSync(remembered, "utf8");
  return `solc-js, the Solidity compiler built for Node\nVersion: ${loadCompiler().version()}\n`;
}

/**
 * Reads imports as solc does: from the base and include paths, and only within allowed folders.
 * @param {Options} options
 * @param {string[]} alsoAllowed
 * @returns {(name: string) => ReadResult}
 */
function importReader(options, alsoAllowed) {
  const roots = [options["base-path"], ...options["include-path"]];
  const allowed = [...roots, ...alsoAllowed, ...options["allow-paths"].flatMap((list) => list.split(","))]
    .filter((folder) => fs.existsSync(folder))
    .map((folder) => path.join(fs.realpathSync(folder), path.sep));
  return (name) => {
    const file = roots.map((root) => path.resolve(root, name)).find((candidate) => fs.existsSync(candidate));
    if (file === undefined) return { error: "File not found." };
    const real = fs.realpathSync(file);
    if (!allowed.some((folder) => real.startsWith(folder))) return { error: "File outside of allowed directories." };
    return fs.statSync(real).isFile() ? { contents: fs.readFileSync(real, "utf8") } : { error: "Not a valid file." };
  };
}

/**
 * A 32-bit build prints the negative ids of built-ins, such as `require`, as unsigned numbers.
 * @param {string} json
 * @returns {string}
 */
function signBuiltInIds(json) {
  return json.replace(/"(?:referencedDeclaration":\d{10}|overloadedDeclarations":\[[\d,]+)/g, (field) =>
    field.replace(/\d{10}/g, (id) => String(Number(id) | 0)),
  );
}

/**
 * @param {Solc} solc
 * @param {string} input
 * @param {(name: string) => ReadResult} read
 * @returns {string}
 */
function compile(solc, input, read) {
  return signBuiltInIds(solc.compile(input, { import: read }));
}

/**
 * @param {string[]} fields
 * @param {Options} options
 * @param {string[]} positionals Files and remappings.
 * @returns {string}
 */
function combinedJson(fields, options, positionals) {
  const remappings = positionals.filter((argument) => argument.includes("="));
  const files = positionals.filter((argument) => !argument.includes("="));
  const wanted = Object.entries(COMBINED_FIELDS).filter(([field]) => fields.includes(field));
  const input = {
    language: "Solidity",
    sources: Object.fromEntries(files.map((file) => [file, { content: fs.readFileSync(file, "utf8") }])),
    settings: {
      remappings,
      optimizer: { enabled: options.optimize, runs: Number(options["optimize-runs"]) },
      evmVersion: options["evm-version"],
      viaIR: options["via-ir"],
      outputSelection: { "*": { "": ["ast", "legacyAST"], "*": wanted.map(([, place]) => place) } },
    },
  };
  const targets = remappings.map((remapping) => remapping.slice(remapping.indexOf("=") + 1));
  const read = importReader(options, [...files.map((file) => path.dirname(file)), ...targets]);
  const solc = loadCompiler();
  /** @type {Output} */
  const { errors = [], sources = {}, contracts = {} } = JSON.parse(compile(solc, JSON.stringify(input), read));
  for (const error of errors) console.error(error.formattedMessage);
  if (errors.some((error) => error.severity === "error")) throw new Error("Compilation failed.");

  const modern = Number(solc.version().split(".")[1]) >= 8;
  const compact = modern || fields.includes("compact-format");
  /** @param {Tree} contract */
  const combine = (contract) =>
    wanted.map(([field, place]) => {
      const value = place.split(".").reduce((tree, key) => tree?.[key], /** @type {Tree | undefined} */ (contract));
      return [field, !modern && QUOTED_BEFORE_0_8.includes(field) ? JSON.stringify(value ?? {}) : (value ?? "")];
    });
  const named = Object.entries(contracts).flatMap(([file, inFile]) =>
    Object.entries(inFile).map(([name, contract]) => [`${file}:${name}`, Object.fromEntries(combine(contract))]),
  );
  const inOrder = Object.entries(sources).sort(([, a], [, b]) => a.id - b.id);
  const trees = inOrder.map(([file, source]) => [file, { AST: (compact && source.ast) || source.legacyAST }]);
  return JSON.stringify({
    contracts: Object.fromEntries(named),
    sourceList: inOrder.map(([file]) => file),
    sources: fields.includes("ast") ? Object.fromEntries(trees) : undefined,
    version: solc.version(),
  });
}

/** @returns {string} */
function answer() {
  const { values: options, positionals } = parseCommandLine();
  if (options.version) return version();
  if (options["standard-json"]) {
    return `${compile(loadCompiler(), fs.readFileSync(positionals[0] ?? 0, "utf8"), importReader(options, []))}\n`;
  }
  if (options["output-dir"]) throw new Error("--output-dir works only with --standard-json.");
  if (options["combined-json"]) return `${combinedJson(options["combined-json"].split(","), options, positionals)}\n`;
  throw new Error("Give --version, --standard-json or --combined-json.");
}

try {
  process.stdout.write(answer());
} catch (error) {
  console.error(error instanceof Error ? `${error.name}: ${error.message}` : `Error: the compiler aborted (${error})`);
  process.exitCode = 1;
}
