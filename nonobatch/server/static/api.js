// Talks to the server. On a 401 it asks for the token and tries again; the token lasts as long as the tab.
//
//   await json("/v1/runs")                                        the answer, parsed (null if it is empty)
//   await json("/v1/solve", { query: { analyze: true }, body })   a body makes it a POST, unless `method` says
//   await request(path, options)                                  the Response, for its headers or its blob
//   for await (const row of lines(response)) …                    JSON lines, as they arrive
//   await download(path, "june.csv", options)                     saves the answer as a file; gives { headers, file }
//   whenBack(callback)                                            when the server is back; returns a function to stop
//
// Options: method, query (null and undefined are left out), body (a Blob, FormData or string as it is, else
// as JSON), signal. A failure is an ApiError with the server's `message`, `status`, `code` and `options`.
// With no answer at all, `isAway` is true, and a banner stays up until the server answers again. An abort is an AbortError.

import { dialog, field, h } from "./dom.js";

const TOKEN_KEY = "nonobatch.token";
const RETRY_MILLISECONDS = 1000;
const BLOB_MILLISECONDS = 60_000; // the browser needs the address only until the download has begun

const backListeners = new Set();
let tokenQuestion = null;

// The server's start-up link ends in #token=TOKEN. This keeps the token, and takes it out of the address.
export function takeTokenFromLink() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (!token) return false;
  sessionStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", location.pathname);
  return true;
}

class ApiError extends Error {
  constructor(status, message, { code = null, options = [] } = {}) {
    super(message);
    Object.assign(this, { status, code, options });
    this.isAway = status === 0;
  }
}

export async function request(path, { method, query = {}, body, signal } = {}) {
  const url = new URL(`.${path}`, document.baseURI); // a proxy may serve the page under a prefix
  for (const [name, value] of Object.entries(query)) {
    if (value !== null && value !== undefined) url.searchParams.set(name, value);
  }
  const isRaw = body === undefined || typeof body === "string" || body instanceof Blob || body instanceof FormData;
  const options = { method: method ?? (body === undefined ? "GET" : "POST"), signal, body: isRaw ? body : JSON.stringify(body) };
  for (;;) {
    const token = sessionStorage.getItem(TOKEN_KEY);
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await connected(fetch(url, { ...options, headers }));
    if (response.ok) return response;
    if (response.status !== 401) throw await refusal(response);
    if (token === sessionStorage.getItem(TOKEN_KEY)) await (tokenQuestion ??= askForToken(token !== null));
  }
}

export async function json(path, options) {
  const text = await connected((await request(path, options)).text());
  return text ? JSON.parse(text) : null;
}

export async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  try {
    for (let piece; !(piece = await connected(reader.read())).done; ) {
      const texts = (unfinished + piece.value).split("\n");
      unfinished = texts.pop();
      for (const text of texts) if (text) yield JSON.parse(text);
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

export async function download(path, name, options) {
  const response = await request(path, options);
  const file = await connected(response.blob());
  const address = URL.createObjectURL(file);
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), BLOB_MILLISECONDS);
  return { headers: response.headers, file };
}

export function whenBack(callback) {
  backListeners.add(callback);
  return () => backListeners.delete(callback);
}

async function connected(transfer) {
  try {
    return await transfer;
  } catch (error) {
    if (error.name === "AbortError") throw error;
    awaitReturn();
    throw new ApiError(0, "The server is away.");
  }
}

async function refusal(response) {
  const answer = await response.json().catch(() => null); // a proxy's errors are not JSON
  return new ApiError(response.status, answer?.error ?? `The server answered ${response.status}.`, answer ?? {});
}

async function awaitReturn() {
  const banner = document.getElementById("away");
  if (!banner.hidden) return;
  banner.hidden = false;
  do await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  while (!(await fetch("healthz").catch(() => null))?.ok);
  banner.hidden = true;
  for (const callback of [...backListeners]) callback();
}

function askForToken(wasWrong) {
  return new Promise((resolve, reject) => {
    // A header can hold nothing but these characters.
    const input = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "current-password" });
    const box = dialog(
      "This server needs its token",
      h("p", { class: "quiet" }, "The server's start-up message says where it is, unless it was given as NONOBATCH_TOKEN. It is kept until you close this tab."),
      wasWrong && h("p", { class: "problem", role: "alert" }, "That token is not right."),
      h(
        "form",
        { method: "dialog" },
        field("Token", input),
        h("div", { class: "actions" }, h("button", { class: "primary", value: "given" }, "Continue")),
      ),
    );
    box.addEventListener("close", () => {
      tokenQuestion = null;
      if (box.returnValue !== "given") return reject(new ApiError(401, "This server needs its token."));
      sessionStorage.setItem(TOKEN_KEY, input.value.trim());
      resolve();
    });
  });
}
