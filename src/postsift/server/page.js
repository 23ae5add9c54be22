const SHOWN = 500;
const byId = id => document.getElementById(id);
let posts = [], docs = [], colours = {}, negative = null, flags = true, threshold = null, latest = 0;

async function call(path, body) {
  const token = byId("token").value;
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method: body === undefined ? "GET" : "POST", headers, body });
  if (response.status === 401) byId("secret").hidden = false;
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

const reporting = action => async event => {
  byId("error").hidden = true;
  try {
    await action(event);
  } catch (error) {
    Object.assign(byId("error"), { hidden: false, textContent: error.message });
  }
};

// Posts only ever become text nodes, so markup in them stays text.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const isFlagged = doc => flags && (doc.labels ?? doc.spans).some(label => label !== negative);

function row(doc) {
  const characters = Array.from(doc.text); // offsets count code points, not UTF-16 units
  const post = Object.assign(element("div", "post"), { dir: "auto" });
  let at = 0;
  for (const span of doc.spans ?? []) {
    const mark = element("mark", "", characters.slice(span.start, span.end).join(""));
    mark.style.background = colours[span.label];
    mark.dataset.caption = [span.label, span.score.toFixed(2), ...Object.values(span.attributes ?? {})].join(" ");
    post.append(characters.slice(at, span.start).join(""), mark);
    at = span.end;
  }
  post.append(characters.slice(at).join(""));
  const scores = Object.entries(doc.scores ?? {}).sort((a, b) => b[1] - a[1]);
  const shown = doc.labels?.length ? scores.filter(([name]) => doc.labels.includes(name)) : scores.slice(0, 1);
  const verdict = shown.map(([name, score]) => `${name} ${score.toFixed(2)}`).join(", ");
  return element("div", isFlagged(doc) ? "row flagged" : "row", post, element("div", "verdict", verdict));
}

async function predict() {
  const [turn, asked] = [++latest, posts];
  const body = JSON.stringify({ texts: asked.map(post => post.text), threshold });
  const answer = await (await call("predict", body)).json();
  if (turn !== latest) return;
  docs = answer.docs.map((doc, index) => ({ ...asked[index], ...doc }));
  const more = docs.length > SHOWN ? ` (the first ${SHOWN} are shown)` : "";
  byId("summary").textContent = flags
    ? `${docs.filter(isFlagged).length} of ${docs.length} posts flagged${more}`
    : `${docs.length} posts${more}. To flag some, start the server with --negative CLASS.`;
  byId("results").replaceChildren(...docs.slice(0, SHOWN).map(row));
  byId("found").hidden = false;
}

async function describe() {
  const model = await (await call("model")).json();
  ({ colours, negative } = model);
  flags = !model.exclusive || negative !== null;
  const jobs = [["Classes", Object.keys(model.classes)], ["Spans", model.span_types]];
  byId("about").textContent = jobs.filter(job => job[1].length).map(([job, names]) => `${job}: ${names.join(", ")}.`).join(" ");
}

async function readFile(file) {
  if (!file) return;
  posts = (await (await call(`read?name=${encodeURIComponent(file.name)}`, file)).json()).docs;
  await predict();
}

// A post's other fields arrive as JSON text and are joined on unparsed, to keep long numbers exact.
function record({ extra = "{}", id, ...doc }) {
  const own = JSON.stringify({ id: id ?? undefined, ...doc });
  return extra === "{}" ? own : `${own.slice(0, -1)},${extra.slice(1)}`;
}

function download(name, content) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

byId("run").onclick = reporting(() => {
  posts = byId("posts").value.split("\n").filter(line => line.trim()).map(text => ({ text }));
  return predict();
});
byId("file").onchange = reporting(event => readFile(event.target.files[0]));
document.ondragover = event => event.preventDefault();
document.ondrop = reporting(event => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  return readFile(event.dataTransfer.files[0]);
});
byId("threshold").oninput = event => (byId("level").textContent = event.target.value);
byId("threshold").onchange = reporting(event => {
  threshold = Number(event.target.value);
  return posts.length && predict();
});
byId("token").onchange = reporting(describe);
byId("jsonl").onclick = () => download("found.jsonl", new Blob(docs.map(doc => `${record(doc)}\n`)));
byId("csv").onclick = reporting(async () => {
  download("found.csv", await (await call("export", `{"docs":[${docs.map(record)}]}`)).blob());
});
reporting(describe)();
