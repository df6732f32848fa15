"use strict";

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  // Hardhat 3 takes only ES modules.
  { files: ["**/package-exports/hardhat.config.js"], languageOptions: { sourceType: "module" } },
  { files: ["scripts/**/*.mjs"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["crates/*/web/*.mjs"], languageOptions: { globals: globals.browser } },
];
