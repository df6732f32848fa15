// Turns the files and folders that the user picks or drops into a request's `files`.

/** @import { Upload } from "./api.d.ts" */
/** @typedef {{ path: string, file: File }} Picked */

/** Of the server's 32 MB, JSON's escapes take some. */
const [MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES] = [28 << 20, 10_000];
const SETTINGS =
  /(^|\/)(foundry\.toml|remappings\.txt|hardhat\.config\.[cm]?[jt]s|truffle(-config)?\.js|miesc\.toml|miesc-triage\.jsonl)$/;
/** What settings, tests and scripts may name. */
const DATA = /^[^:\\]*\.(json|toml|txt|md|ya?ml)$/;
const NOT_OWN = /(^|\/)(node_modules|out|cache|artifacts|broadcast)\//;

/** @type {(entry: FileSystemEntry) => Promise<Picked[]>} */
async function filesIn(entry) {
  if (entry.isFile) {
    if (!entry.name.endsWith(".sol") && !SETTINGS.test(entry.name) && !DATA.test(entry.name)) return [];
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  if (entry.name === ".git") return [];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  // A folder's entries come in batches.
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    entries.push(...batch);
  }
  return (await Promise.all(entries.map(filesIn))).flat();
}

/** @param {DataTransfer} transfer */
export async function droppedFiles({ items }) {
  /** @type {(item: DataTransferItem) => Promise<Picked[]> | Picked[]} */
  const of = (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesIn(entry) : file ? chosenFiles([file]) : [];
  };
  return (await Promise.all([...items].map(of))).flat();
}

/** @param {Iterable<File>} files */
export const chosenFiles = (files) => [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

/**
 * Every byte is kept, so that the report has the hash that the file has on disk.
 * @param {File} file
 */
async function contentOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return { base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }
}

/**
 * The Solidity, and the settings that say how it is loaded.
 * @param {Picked[]} picked
 */
function essentials(picked) {
  const solidity = picked.filter(({ path }) => path.endsWith(".sol"));
  if (solidity.length === 0) throw new Error("there is no `.sol` file among those");
  const above = solidity.flatMap(({ path }) => [...path.matchAll(/^|(?<=\/)/g)].map((it) => path.slice(0, it.index)));
  const packages = new Set(above.map((folder) => `${folder}package.json`));
  return [...solidity, ...picked.filter(({ path }) => SETTINGS.test(path) || packages.has(path))];
}

/** @type {(all: Picked[]) => Promise<Upload>} */
export async function uploadOf(all) {
  const [folder] = all[0]?.path.match(/^[^/]+\//) ?? [""];
  const shared = all.every(({ path }) => path.startsWith(folder)) ? folder : "";
  const inside = all.map(({ path, file }) => ({ path: path.slice(shared.length), file }));
  const picked = inside.filter(({ path }) => !path.split("/").includes(".git"));
  const isBundle = picked.length === 1 && picked[0].path.endsWith(".json");
  const sent = new Set(isBundle ? picked : essentials(picked));
  let bytes = [...sent].reduce((sum, { file }) => sum + file.size, 0);
  if (bytes > MAX_UPLOAD_BYTES || sent.size > MAX_UPLOAD_FILES) {
    throw new Error("that is over 28 MB or 10,000 files; start the server with `--root`, and name the project there");
  }
  const data = picked.filter((it) => !sent.has(it) && DATA.test(it.path) && !NOT_OWN.test(it.path));
  for (const item of data.sort((a, b) => a.file.size - b.file.size)) {
    bytes += item.file.size;
    if (bytes <= MAX_UPLOAD_BYTES && sent.size < MAX_UPLOAD_FILES) sent.add(item);
  }
  const files = await Promise.all([...sent].map(async ({ path, file }) => [path, await contentOf(file)]));
  const leftOut = data.filter((item) => !sent.has(item)).length;
  return { name: shared.slice(0, -1) || [...sent][0].path, files: Object.fromEntries(files), leftOut };
}
