// What Streamlit leaves to chance: that a new message is seen, that a file matches the screen,
// that a chart fits it, and that a dropped folder keeps its paths.
const DOWNLOADS = '[data-testid="stDownloadButton"] button, .es-buttons button';
const CALM_MS = 250; // Long enough for a finished run to be drawn.
const ANSWER_MS = 3000; // An edit that changes nothing starts no run, so the wait must end.
const WIDTH_STEP = 20; // Pixels. A smaller change is not worth drawing the page again.

const app = () => document.querySelector('[data-testid="stApp"]');
const isRunning = () => app().dataset.testScriptState !== "notRunning";

// Typed text is sent when its box loses the focus, which may be by the very click that asks for a
// file. That click is held back until the server has redrawn the page.
function holdDownloads() {
  let typedIn = null;
  let busyUntil = 0;
  const isBusy = () => isRunning() || performance.now() < busyUntil;
  const send = (event) => {
    if (event.target !== typedIn || (event.key ?? "Enter") !== "Enter") return;
    typedIn = null;
    busyUntil = performance.now() + ANSWER_MS;
  };
  document.addEventListener("input", (event) => (typedIn = event.target), true);
  document.addEventListener("focusout", send, true);
  document.addEventListener("keydown", send, true);
  new MutationObserver(() => (busyUntil = performance.now() + CALM_MS)).observe(app(), {
    attributeFilter: ["data-test-script-state"],
  });

  async function hold(event) {
    const button = event.target.closest?.(DOWNLOADS);
    if (!button || !event.isTrusted || !isBusy()) return;
    event.stopPropagation();
    const owner = button.closest('[class*="st-key-"]').className.match(/st-key-\S+/)[0];
    while (isBusy()) await new Promise((done) => setTimeout(done, 50));
    // The page may have drawn the button afresh.
    const buttons = document.getElementsByClassName(owner)[0]?.querySelectorAll(DOWNLOADS) ?? [];
    [...buttons].find((own) => own.textContent === button.textContent)?.click();
  }
  document.addEventListener("click", hold, true);
}

// Streamlit drops the query on a change of page, and makes a step of Back out of restoring it.
function holdAddress() {
  const review = (url) => new URL(url).searchParams.get("review");
  const push = history.pushState.bind(history);
  let shown = review(location);
  history.pushState = (state, unused, target) => {
    const [next, now] = [new URL(target, location), new URL(location)];
    shown = review(next) ?? shown;
    for (const url of shown ? [next, now] : []) {
      if (!review(url) || review(url) === "new") url.searchParams.set("review", shown);
      url.searchParams.sort();
    }
    if (next.href === now.href) history.replaceState(state, unused, next);
    else push(state, unused, next);
  };
  // The server reads the address when a visitor arrives, so another review takes a new arrival.
  addEventListener("popstate", () => (review(location) ?? shown) !== shown && location.reload());
}

// Charts are laid out on the server, which assumes the usual width until it is told of less.
function watchWidth(usual) {
  const page = document.querySelector('[data-testid="stMainBlockContainer"]');
  let told = usual;
  let timer;
  new ResizeObserver(([{ contentRect }]) => {
    const width = Math.min(usual, Math.floor(contentRect.width / WIDTH_STEP) * WIDTH_STEP);
    clearTimeout(timer);
    if (width && width !== told) {
      timer = setTimeout(() => window.evalstats.tell("width", (told = width)), CALM_MS);
    }
  }).observe(page);
}

// Streamlit's uploader flattens a dropped folder, and takes no drop or paste beside its zone.
function takeFiles() {
  const ZONE = '[class*="st-key-zone-"]';
  const zoneAt = (element) => element.closest?.(ZONE) ?? document.querySelector(".st-key-zone-files");
  function hand(zone, files) {
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(file);
    const input = zone.querySelector("input[type=file]");
    input.files = transfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  async function filesIn(entry) {
    if (entry.isFile) {
      const file = await new Promise((done, fail) => entry.file(done, fail));
      return [new File([file], entry.fullPath.slice(1))];
    }
    const reader = entry.createReader();
    const files = [];
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
      for (const inner of some) files.push(...(await filesIn(inner)));
    }
    return files;
  }

  async function drop(event) {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const entries = items.map((item) => item.webkitGetAsEntry());
    const isUsual = event.target.closest?.('[data-testid="stFileUploaderDropzone"]');
    if (!items.length || (isUsual && !entries.some((entry) => entry?.isDirectory))) return;
    event.preventDefault();
    event.stopPropagation();
    const read = (item, n) => (entries[n]?.isDirectory ? filesIn(entries[n]) : item.getAsFile());
    hand(zoneAt(event.target), (await Promise.all(items.map(read))).flat());
  }
  addEventListener("drop", drop, true);
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());

  // Cells from a spreadsheet come with a picture of themselves, which is no file of results.
  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    if (event.target.closest?.("input, textarea") && types.includes("text/plain")) return;
    event.preventDefault();
    const results = [...files].filter((file) => !file.type.startsWith("image/"));
    if (results.length) return hand(zoneAt(event.target), results);
    const text = event.clipboardData.getData("text/plain");
    const box = document.querySelector(".st-key-intake textarea");
    box.focus();
    box.select();
    document.execCommand("insertText", false, text);
  });

  addEventListener("click", ({ target }) => {
    if (!target.matches?.(".es-folder")) return;
    const picker = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
    picker.onchange = () => hand(zoneAt(target), [...picker.files]);
    picker.click();
  });
}

export default function ({ data, setStateValue }) {
  if (!window.evalstats) {
    window.evalstats = { news: "" };
    holdDownloads();
    holdAddress();
    takeFiles();
    watchWidth(data.usual);
  }
  window.evalstats.tell = setStateValue;
  if (data.news && data.news !== window.evalstats.news) {
    document.querySelector('[data-testid="stMain"]').scrollTo({ top: 0 });
  }
  window.evalstats.news = data.news;
}
