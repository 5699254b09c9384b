// What was dropped or picked, as a list of { path, file } in the order of their names.

const byName = new Intl.Collator("en", { numeric: true }).compare;

const inOrder = (files) => files.sort((one, other) => byName(one.path, other.path));

export const pickedFiles = (input) =>
  inOrder([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));

/** Call it during the drop event, after which the browser empties the transfer. */
export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesIn(entry) : { path: file.name, file };
  });
  return inOrder((await Promise.all(found)).flat());
}

// One that cannot be read fails the whole drop, lest a collection pass without it.
async function filesIn(entry) {
  const path = entry.fullPath.slice(1);
  const read = (call) => new Promise((resolve, reject) => call(resolve, () => reject(new Error(`${path} cannot be read`))));
  if (entry.isFile) return [{ path, file: await read(entry.file.bind(entry)) }];
  const [reader, found] = [entry.createReader(), []];
  // A reader gives a folder's entries a hundred at a time.
  for (let batch; (batch = await read(reader.readEntries.bind(reader))).length; ) {
    found.push(await Promise.all(batch.map(filesIn)));
  }
  return found.flat(2);
}

/** The folder or the file that they all came from, or else the first and how many more. */
export function nameOf(files) {
  const [first = "", ...others] = new Set(files.map(({ path }) => path.split("/")[0]));
  return [...first].slice(0, 80).join("") + (others.length ? ` and ${others.length} more` : "");
}
