// Starts `miesc lsp`. All else is the server's.

"use strict";

const os = require("node:os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/**
 * The protocol cannot ask for text, so the note of a decision is asked for here.
 * @param {string} command
 * @param {object[]} args
 * @param {import("vscode-languageclient").ExecuteCommandSignature} next
 */
async function withNote(command, args, next) {
  if (command !== "miesc.decide") return next(command, args);
  const note = await vscode.window.showInputBox({ prompt: "Why? The note is kept in the triage file." });
  return note === undefined ? undefined : next(command, [{ ...args[0], note }]);
}

async function start() {
  const settings = vscode.workspace.getConfiguration("miesc");
  client = new LanguageClient(
    "miesc",
    "MIESC",
    // Windows looks for a program in the working directory first, so that must not be the audited tree.
    { command: settings.get("path", "miesc"), args: ["lsp"], options: { cwd: os.homedir() } },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "solidity" })),
      initializationOptions: { minSeverity: settings.get("minSeverity") },
      middleware: { executeCommand: withNote },
    },
  );
  await client.start();
}

async function deactivate() {
  if (client?.isRunning()) await client.dispose();
}

async function restart() {
  await deactivate();
  await start();
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("miesc.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("miesc") && restart()),
  );
  await start();
}

module.exports = { activate, deactivate };
