// Progress, errors in place, dropping files, and what-ifs as you type. Pages come from the server.
const problem = document.getElementById("problem");
const working = document.getElementById("working");
const STOPPED = "examlens did not answer. If its window was closed, start it again with “examlens serve” and reload this page.";

function complain(message, box = problem) {
  box.textContent = message;
  if (message && box === problem) box.focus();
}

// Resolves to the finished request, or rejects with a sentence for the user.
function ask(url, body, onUpload) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // Unlike fetch, it reports an upload's progress.
    request.open(body ? "POST" : "GET", url);
    request.setRequestHeader("X-Requested-With", "examlens");
    request.responseType = "blob";
    request.upload.onprogress = onUpload;
    request.onerror = request.onabort = () => reject(STOPPED);
    request.onload = () => (request.status < 400 ? resolve(request) : request.response.text().then(reject));
    request.send(body);
  });
}

async function withProgress(words, work) {
  if (document.body.ariaBusy) return;
  const [status, bar, clock] = working.children;
  const started = Date.now();
  const timer = setInterval(async () => {
    clock.textContent = `${Math.round((Date.now() - started) / 1000)} s`;
    if (!working.dataset.stage) return;
    const stage = await ask(working.dataset.stage).then((done) => done.response.text()).catch(() => "");
    if (stage && document.body.ariaBusy && stage !== status.textContent) status.textContent = stage;
  }, 1000);
  complain("");
  document.body.ariaBusy = "true";
  status.textContent = words;
  clock.textContent = "";
  try {
    await work(({ loaded, total }) => (loaded < total ? (bar.value = loaded / total) : bar.removeAttribute("value")));
  } catch (message) {
    complain(message);
  } finally {
    clearInterval(timer);
    document.body.ariaBusy = null;
    status.textContent = "";
  }
}

// Saves the reply if it is a file; otherwise goes to the page that is now ready.
function follow(request) {
  const attached = /filename\*=utf-8''(.+)/.exec(request.getResponseHeader("Content-Disposition"));
  if (!attached) {
    scrollTo(0, 0); // A page that is loaded again would keep its place, with the news out of sight.
    return location.assign(request.responseURL);
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(request.response);
  link.download = decodeURIComponent(attached[1]);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  const fields = new FormData(form, submitter);
  const size = [...fields.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (size > Number(problem.dataset.mostBytes)) return complain(problem.dataset.tooLarge);
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const words = submitter?.dataset.working ?? form.dataset.working ?? "Working…";
  withProgress(words, async (onUpload) => follow(await ask(url, fields, onUpload)));
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-working]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  withProgress(link.dataset.working, async () => follow(await ask(link.href)));
});

// Safari unpacks a downloaded zip, so an export may be dropped as a folder.
async function filesIn(item) {
  const entry = item.webkitGetAsEntry();
  if (!entry?.isDirectory) return [item.getAsFile()];
  picker.form.elements.folder.value = entry.name;
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((done) => reader.readEntries(done))).length; ) {
    for (const inner of batch) {
      if (inner.isFile && !inner.name.startsWith(".")) files.push(await new Promise((done) => inner.file(done)));
    }
  }
  return files;
}

// A file dropped anywhere goes to the page's drop zone, never to the browser, which would leave the page.
const picker = document.querySelector("input[data-drop]");
const showDrag = (over) => document.body.classList.toggle("dragging", over);
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  showDrag(true);
});
addEventListener("dragleave", () => showDrag(false));
addEventListener("drop", async (event) => {
  showDrag(false);
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  if (!picker) return complain("To open another exam, choose “Open another exam” and drop the file there.");
  const dropped = new DataTransfer();
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  for (const file of (await Promise.all(items.map(filesIn))).flat()) dropped.items.add(file);
  picker.files = dropped.files;
  picker.dispatchEvent(new Event("change"));
});
picker?.addEventListener("change", () => {
  if (picker.files.length) picker.form.requestSubmit();
  picker.value = ""; // So that choosing the same file again counts as a change.
});

// One request at a time, and a last one for whatever was typed meanwhile.
const live = document.querySelector("form[data-live]");
if (live) {
  const outcome = document.getElementById("outcome");
  const mistake = document.getElementById("mistake");
  const verdict = document.getElementById("verdict");
  let timer, running, stale;
  async function refresh() {
    stale = running;
    if (running) return;
    running = true;
    try {
      const request = await ask(live.dataset.live, new FormData(live));
      outcome.innerHTML = await request.response.text();
      enhanceTables(outcome);
      verdict.textContent = outcome.querySelector(".lead").textContent;
      complain("", mistake);
    } catch (message) {
      verdict.textContent = "";
      complain(message, mistake);
    }
    running = false;
    if (stale) refresh();
    else outcome.ariaBusy = null;
  }
  live.addEventListener("input", () => {
    outcome.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(refresh, 200);
  });
  live.querySelector("[data-clear]").addEventListener("click", () => {
    for (const control of live.querySelectorAll(":is(.curving, .changes) :is(input, select)")) control.value = "";
    live.dispatchEvent(new Event("input"));
  });
}

// "Add" buttons copy their <template> in front of themselves, with their group's number, or a new one.
let copies = 0;
addEventListener("click", (event) => {
  const button = event.target.closest("button[data-add]");
  if (!button) return;
  const template = document.getElementById(button.dataset.add);
  const number = button.dataset.number ?? `new${++copies}`;
  button.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("%NUMBER%", number));
  button.previousElementSibling.querySelector("[type=text], select").focus();
});
