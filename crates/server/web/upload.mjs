// Turns the files and folders that the user picks or drops into a request's sources.

/** @import { Upload } from "./api.d.ts" */
/** @typedef {{ path: string, file: File }} Picked */

const MAX_UPLOAD_BYTES = 32 << 20;
const REMAPPINGS = "remappings.txt";

/** @type {(entry: FileSystemEntry) => Promise<Picked[]>} */
async function filesIn(entry) {
  if (entry.isFile) {
    if (!/\.(sol|json|txt)$/.test(entry.name)) return [];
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
 * As the command line reads a file: UTF-8, or what a byte order mark announces.
 * @param {File} file
 */
const textOf = (file) =>
  /** @type {Promise<string>} */ (
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(String(reader.result));
      reader.onerror = () => reject(new Error(`cannot read ${file.name}`));
      reader.readAsText(file);
    })
  );

/** @type {(file: File) => Promise<Upload>} */
async function standardJson(file) {
  const text = await textOf(file);
  try {
    const whole = JSON.parse(text);
    const { sources, settings } = whole.input ?? whole;
    if (sources) return { project: file.name, sources, settings };
  } catch {
    // Told below.
  }
  throw new Error(`\`${file.name}\` is neither solc's standard JSON nor a build-info file`);
}

/** @type {(picked: Picked[]) => Promise<Upload>} */
export async function uploadOf(picked) {
  if (picked.length === 1 && picked[0].path.endsWith(".json")) return standardJson(picked[0].file);
  const [folder] = picked[0]?.path.match(/^[^/]+\//) ?? [""];
  const shared = picked.every(({ path }) => path.startsWith(folder)) ? folder : "";
  const solidity = picked.filter(({ path }) => path.endsWith(".sol"));
  if (solidity.length === 0) throw new Error("there is no `.sol` file among those");
  if (solidity.reduce((sum, { file }) => sum + file.size, 0) > MAX_UPLOAD_BYTES) {
    throw new Error("that is over 32 MB of Solidity; start the server with `--root`, and pick the project there");
  }
  const texts = await Promise.all(
    solidity.map(async ({ path, file }) => [path.slice(shared.length), await textOf(file)]),
  );
  const remappings = picked.find(({ path }) => path === shared + REMAPPINGS);
  return {
    project: shared.slice(0, -1) || undefined,
    sources: Object.fromEntries(texts),
    settings: remappings && { remappings: (await textOf(remappings.file)).split(/\s+/) },
  };
}
