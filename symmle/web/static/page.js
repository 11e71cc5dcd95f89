// The page sends its form to the server and shows the report that comes back. The server escapes all of a
// user's text in that report; everything else is put into the page as text.

const $ = (id) => document.getElementById(id);
const form = $("form");
const BUTTON = { derive: "Show the steps", fit: "Fit the model", check: "Mark my work" };
const PAUSE_MS = 400;

let latex = "";
let latestRun = 0;
let timer;
let reading = Promise.resolve();
let latestReading = 0;

async function ask(action, fields) {
  try {
    const response = await fetch(`/api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(Object.fromEntries(fields)),
    });
    return await response.json();
  } catch {
    return { error: "Error: the server did not answer. It may have been stopped, or the input is too large." };
  }
}

// One reading is under way at a time, so that fast typing cannot take up every worker.
function showReading() {
  const turn = ++latestReading;
  reading = reading.then(async () => {
    if (turn !== latestReading) return;
    const fields = new FormData(form);
    for (const bulky of ["data", "work"]) fields.delete(bulky);
    const reply = fields.get("density").trim() ? await ask("read", fields) : { html: "" };
    if (turn !== latestReading) return;
    if (reply.error) {
      $("reading").replaceChildren(Object.assign(document.createElement("pre"), { textContent: reply.error }));
    } else {
      $("reading").innerHTML = reply.html;
    }
  });
}

function clearResult() {
  latestRun++;
  $("result").replaceChildren();
  $("status").textContent = "";
  for (const id of ["error", "copy", "stepping"]) $(id).hidden = true;
}

async function run() {
  clearResult();
  const turn = latestRun;
  $("status").textContent = "Working…";
  const reply = await ask(form.elements.task.value, new FormData(form));
  if (turn !== latestRun) return;
  $("status").textContent = "";
  if (reply.error) {
    $("error").textContent = reply.error;
    $("error").hidden = false;
    return;
  }
  latex = reply.latex;
  $("result").innerHTML = reply.html;
  $("copy").hidden = false;
  pace();
  $("result").focus();
}

const steps = () => [...$("result").querySelectorAll("section:not(.model)")];

function showSteps(count) {
  steps().forEach((step, index) => (step.hidden = index >= count));
  $("stepping").hidden = count >= steps().length;
}

function pace() {
  showSteps($("gradual").checked && form.elements.task.value === "derive" ? 1 : Infinity);
}

function advance(count) {
  showSteps(count);
  if ($("stepping").hidden) $("result").focus({ preventScroll: true });
  else $("stepping").scrollIntoView({ block: "nearest" });
}

function showTask() {
  const task = form.elements.task.value;
  for (const panel of form.querySelectorAll("[data-task]")) panel.hidden = panel.dataset.task !== task;
  $("go").textContent = BUTTON[task];
  clearResult();
}

function load(example) {
  const [task, gradual] = [form.elements.task.value, $("gradual").checked];
  form.reset();
  for (const [name, value] of Object.entries({ task, ...example.fields })) form.elements[name].value = value;
  $("gradual").checked = gradual;
  $("options").open = [...$("options").querySelectorAll("[name]")].some((field) => field.value);
  showTask();
  showReading();
}

async function copy() {
  try {
    await navigator.clipboard.writeText(latex);
    $("status").textContent = "Copied. It needs amsmath and amssymb.";
  } catch {
    $("status").textContent = "The browser did not allow copying.";
  }
}

form.addEventListener("input", ({ target }) => {
  if (target.name === "task") showTask();
  if (target.id === "gradual") pace();
  if (target.name === "density" || $("options").contains(target)) {
    clearResult(); // it belongs to another model now
    clearTimeout(timer);
    timer = setTimeout(showReading, PAUSE_MS);
  }
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
$("next").addEventListener("click", () => advance(steps().filter((step) => !step.hidden).length + 1));
$("rest").addEventListener("click", () => advance(Infinity));
$("copy").addEventListener("click", copy);

const examples = await (await fetch("/static/examples.json")).json();
$("example").append(...examples.map((example, index) => new Option(example.name, index)));
$("example").addEventListener("change", ({ target }) => target.value && load(examples[target.value]));
