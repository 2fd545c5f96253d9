// Shows one item at a time. The study's text is only ever set as textContent.
const byId = (id) => document.getElementById(id);
const review = JSON.parse(byId("review").textContent);
const items = review.items;
const isRanked = review.field === "rank";
const HEADER = [...review.columns, review.field, "grade", "note", review.stamp_column];
const BLANK = { verdict: "", grade: "", note: "", at: 0 };
const choices = [...document.querySelectorAll("[data-field]")];
const grading = byId("grading");

// By an item's index, its ruling; by name, what else outlasts a visit. `at` is when it was set.
const state = new Map();
const rulingOf = (index) => state.get(index) ?? BLANK;
const rulings = () => items.map((_, index) => rulingOf(index));
const isUnsaved = () => rulings().some(({ at }) => at > (state.get("saved")?.at ?? 0));
const number = (n) => n.toLocaleString("en");
let current = 0; // items.length stands for the closing screen
let latest = 0;

const keeper = new Keeper(review.page, () => (byId("unkept").hidden = false));

function adopt(name, value) {
  if (value.at > (state.get(name)?.at ?? 0)) state.set(name, value);
  latest = Math.max(latest, value.at);
}

// A clock that is set back must not make a correction look older than what it corrects.
function set(name, value) {
  adopt(name, { ...value, at: Math.max(Date.now(), latest + 1) });
  return keeper.keep(name, state.get(name));
}

function say(text) {
  byId("status").value = text;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text, dir: "auto" });
}

function showItem() {
  const item = items[current];
  const ofCase = items.filter((each) => each.case === item.case);
  const place = ofCase.length > 1 ? ` · ${ofCase.indexOf(item) + 1} of ${ofCase.length}` : "";
  byId("case").textContent = `Case ${item.case}${place}`;
  // Two answers may look alike, so the change is shown.
  if (!matchMedia("(prefers-reduced-motion)").matches) byId("answer").animate({ opacity: [0.2, 1] }, 180);
  byId("reference").textContent = item.reference;
  byId("answer").textContent = item.answer;
  byId("path").textContent = item.path ? `In the ontology: ${item.path}` : "";
  const attributes = review.cases[item.case_number].map(([name, value]) => {
    const group = document.createElement("div");
    group.append(element("dt", name.replaceAll("_", " ")), element("dd", value));
    return group;
  });
  byId("attributes").replaceChildren(...attributes);
}

function showRuling() {
  const ruling = rulingOf(current);
  for (const button of choices) {
    button.setAttribute("aria-pressed", ruling[button.dataset.field] === button.dataset.value);
  }
  if (byId("note").value !== ruling.note) byId("note").value = ruling.note;
  if (isRanked) {
    byId("later").value = ruling.verdict > 9 ? ruling.verdict : "";
    byId("later").classList.toggle("chosen", ruling.verdict > 9);
  }
  byId("clear").disabled = !(ruling.verdict || ruling.grade);
}

function showProgress() {
  const nOpen = rulings().filter(({ verdict }) => !verdict).length;
  const isSaved = !isUnsaved() && state.has("saved");
  byId("progress").value = items.length - nOpen;
  byId("count").textContent = `${number(items.length - nOpen)} of ${number(items.length)} judged`;
  byId("end-title").textContent = nOpen
    ? `${number(nOpen)} ${nOpen === 1 ? "item has" : "items have"} no verdict yet`
    : isSaved ? "Saved. Thank you." : "All judged. One step is left.";
  byId("end-text").textContent = isSaved
    ? `Send back ${review.file}, from your downloads. If there are several, send the newest.`
    : "Save your verdicts as a file, and send it to whoever sent you this page.";
  byId("end-open").hidden = !nOpen;
  byId("end-open").classList.toggle("main", nOpen > 0);
  byId("end-save").classList.toggle("main", !nOpen && !isSaved);
}

function go(index) {
  current = Math.min(Math.max(index, 0), items.length);
  const isEnd = current === items.length;
  byId("item").hidden = byId("questions").hidden = isEnd;
  byId("end").hidden = !isEnd;
  byId("back").disabled = current === 0;
  byId("next").disabled = isEnd;
  byId("place").value = isEnd ? "" : current + 1;
  if (!isEnd) showItem();
  showRuling();
  showProgress();
  byId("reading").scrollTop = 0;
}

function goToOpen() {
  const open = [...items.keys()].filter((index) => !rulingOf(index).verdict);
  go(open.find((index) => index > current) ?? open[0] ?? items.length);
}

function inWords({ verdict, grade }) {
  const rank = verdict === "0" ? "nowhere" : `rank ${verdict}`;
  return [verdict && (isRanked ? rank : verdict), grade && `grade ${grade}`].filter(Boolean).join(", ");
}

function setGrading(isOn) {
  grading.checked = isOn;
  byId("grades").hidden = !isOn;
  if (isOn !== (state.get("grading")?.isOn ?? false)) set("grading", { isOn });
}

// While the grades are shown, an item needs both its verdict and its grade before the next comes.
function rule(change) {
  if (current === items.length) return;
  const index = current;
  set(index, { ...rulingOf(index), ...change });
  const ruling = rulingOf(index);
  if (change.grade) setGrading(true);
  const lacking = !ruling.verdict ? review.field : grading.checked && !ruling.grade ? "grade" : "";
  if (!inWords(ruling)) say(`Item ${number(index + 1)} is cleared.`);
  else say(`Item ${number(index + 1)}: ${inWords(ruling)}.${lacking && ` Now its ${lacking}.`}`);
  if (lacking) {
    showRuling();
    showProgress();
  } else go(index + 1);
}

// Every item has a row, since an audit must know what was left blank. A grade alone would be read
// as a verdict, so it waits for one.
function save() {
  const rows = rulings().map(({ verdict, grade, note }, index) => [
    ...items[index].cells, verdict, verdict && grade, note, review.stamp,
  ]);
  const href = URL.createObjectURL(new Blob([toCsv([HEADER, ...rows])], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: review.file }).click();
  set("saved", {});
  say(`Saved as ${review.file}.`);
  showProgress();
}

// A verdict that this browser already has stands.
function resume(text) {
  const [header, ...rows] = fromCsv(text);
  const nKeys = review.columns.length;
  const keyOf = (row) => JSON.stringify(row.slice(0, nKeys));
  const indexes = new Map(items.map((item, index) => [keyOf(item.cells), index]));
  const fits = (row) => indexes.has(keyOf(row)) && row.at(-1) === review.stamp;
  if (String(header) !== String(HEADER) || !rows.every(fits)) {
    return say("That file was not saved from this page, so nothing was taken from it.");
  }
  let nTaken = 0;
  let nDiffering = 0;
  for (const row of rows) {
    const index = indexes.get(keyOf(row));
    const [verdict, grade, note] = row.slice(nKeys);
    const kept = rulingOf(index);
    if (kept.verdict) nDiffering += verdict !== "" && verdict !== kept.verdict;
    else if (verdict || note) {
      set(index, { verdict, grade: grade || kept.grade, note: note || kept.note });
      nTaken += verdict !== "";
    }
  }
  const differing = nDiffering ? ` Kept as this browser has them: ${number(nDiffering)}.` : "";
  say(`Verdicts taken from the file: ${number(nTaken)}.${differing}`);
  current = -1;
  goToOpen();
}

const clear = () => rule({ verdict: "", grade: "" });
const help = () => byId("guide").showModal();
const back = () => go(current - 1);
const next = () => go(current + 1);
const keys = {
  arrowleft: back, backspace: back, arrowright: next, u: goToOpen, x: clear, s: save, "?": help,
  g: () => setGrading(!grading.checked),
  t: () => byId("note").focus(),
  l: () => byId("later")?.focus(),
  y: () => rule({ verdict: isRanked ? "1" : "yes" }),
  n: () => rule({ verdict: isRanked ? "0" : "no" }),
};
for (const button of choices) {
  const choose = () => rule({ [button.dataset.field]: button.dataset.value });
  keys[button.getAttribute("aria-keyshortcuts").toLowerCase()] = choose;
  button.addEventListener("click", choose);
}
const buttons = {
  back, next, clear, help, save, "end-save": save, "end-open": goToOpen,
  resume: () => byId("file").click(),
};
for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);

// With the focus on the text, Space scrolls it, and does not press the last button again.
const focusText = () => byId("reading").focus({ preventScroll: true });
document.addEventListener("click", ({ target, detail }) => {
  if (detail && !byId("guide").open && target.closest("button")) focusText();
});
byId("guide").addEventListener("close", focusText);

document.addEventListener("keydown", (event) => {
  if (byId("guide").open || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "s") return; // the browser's own Save would write the page with no verdicts
  } else if (event.target.matches("input:not([type=checkbox])")) {
    if (key === "enter" || key === "escape") focusText();
    return;
  }
  if (!Object.hasOwn(keys, key)) return;
  event.preventDefault();
  // A key that is held down must not rule on items unseen.
  if (!event.repeat || key.startsWith("arrow")) keys[key]();
});

grading.addEventListener("change", () => setGrading(grading.checked));
byId("note").addEventListener("input", ({ target }) => set(current, { ...rulingOf(current), note: target.value }));
byId("place").addEventListener("focus", ({ target }) => target.select());
byId("place").addEventListener("change", ({ target }) => go(/^\d+$/.test(target.value) ? target.value - 1 : current));
// Only Enter moves on: a click on Next or on a grade also leaves the field, and means this item.
byId("later")?.addEventListener("input", ({ target }) => {
  if (/^[1-9]\d+$/.test(target.value)) set(current, { ...rulingOf(current), verdict: target.value });
});
byId("later")?.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && /^\d+$/.test(target.value)) rule({ verdict: String(Number(target.value)) });
});
byId("later")?.addEventListener("blur", () => {
  showRuling();
  showProgress();
});
byId("file").addEventListener("change", async ({ target }) => {
  const text = await target.files[0].text();
  target.value = "";
  byId("guide").close();
  resume(text);
});
addEventListener("beforeunload", (event) => {
  if (!byId("unkept").hidden && isUnsaved()) event.preventDefault();
});

for (const [name, value] of await keeper.open()) adopt(name, value);
keeper.onOtherTab((name, value) => {
  adopt(name, value);
  showRuling();
  showProgress();
});
setGrading(state.get("grading")?.isOn ?? false);
current = -1;
goToOpen();
if (rulings().some(({ at }) => at)) {
  say("Your earlier verdicts are here.");
  focusText();
} else help();
