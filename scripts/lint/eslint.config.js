"use strict";

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["scripts/**/*.mjs"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["crates/*/web/*.mjs"], languageOptions: { globals: globals.browser } },
];
