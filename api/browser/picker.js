// Swagger UI cannot draw thousands of types, so it gets a document with only those that are picked.
// The page's own query holds the choice, as ?types=a,b or ?provider=name.

const mostAtOnce = 200;
const mostByDefault = 30;
const mostFields = 400;

const byId = (id) => document.getElementById(id);
const beside = (path) => location.pathname.replace(/docs$/, path);
const headers = {};
const served = byId("token") ? await askForToken() : JSON.parse(byId("served").textContent) ?? [];
const query = new URLSearchParams(location.search);

// A resource type and a data source may share a name, and are then picked together.
const rows = [...new Map(served.map((type) => [type.Name, type.Provider]))]
  .sort(([a], [b]) => (a < b ? -1 : 1))
  .map(([name, provider]) => {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", onchange: update });
    const label = document.createElement("label");
    label.append(box, name);
    return { name, provider, box, label };
  });

const listed = () => rows.filter((row) => !row.label.hidden);
const picked = () => rows.filter((row) => row.box.checked).map((row) => row.name).join(",");
const documentURL = () => beside("openapi.json") + "?types=" + picked();

// Where the document is behind a token, so are the names of the types.
function askForToken() {
  return new Promise((resolve) => {
    byId("token").onchange = async () => {
      headers.Authorization = "Bearer " + byId("token").value.trim();
      const response = await fetch(beside("v1/types"), { headers });
      const body = await response.json();
      if (!response.ok) return void (byId("hint").textContent = body.detail);
      byId("token").hidden = true;
      resolve(body.items.map((type) => ({ Name: type.name, Provider: type.provider ?? "" })));
    };
  });
}

function pick(chosen) {
  for (const row of rows) row.box.checked = chosen.includes(row);
}

function filter() {
  const provider = byId("provider").value;
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    row.label.hidden = (provider !== "" && row.provider !== provider) || !words.every((word) => row.name.includes(word));
  }
  const count = listed().length;
  byId("show").disabled = count === 0 || count > mostAtOnce;
  byId("hint").textContent = `${count} of ${rows.length} listed.` + (count > mostAtOnce ? " Tick some, or narrow the list." : "");
}

// Swagger UI unfolds every reference, and hangs on a type that repeats its blocks thousands of times.
// So a spec or a state is cut off at the depth at which it would grow past mostFields.
function cutDeepSchemas(schemas) {
  const unfold = (node, depth, count) => {
    if (node === null || typeof node !== "object" || Array.isArray(node)) return node;
    if (typeof node.$ref === "string") {
      const target = schemas[node.$ref.split("/").pop()];
      if (!target.properties) return target;
      if (depth > 0 && count.fields <= mostFields) return unfold(target, depth - 1, count);
      count.cut = true;
      return { type: "object", description: "Nested too deeply to show here. The document has it." };
    }
    if (node.type) count.fields++;
    return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, unfold(value, depth, count)]));
  };
  const shallow = {};
  for (const name of Object.keys(schemas).filter((name) => /(Spec|State)$/.test(name))) {
    for (let depth = 0, fits = schemas[name]; ; depth++) {
      const count = { fields: 0, cut: false };
      const unfolded = unfold(schemas[name], depth, count);
      if (count.fields > mostFields) shallow[name] = fits;
      if (count.fields > mostFields || !count.cut) break;
      fits = unfolded;
    }
  }
  Object.assign(schemas, shallow);
}

// The same Swagger UI gets each new document, and so keeps the token.
async function load() {
  const url = documentURL();
  try {
    const response = await fetch(url, { headers });
    const body = await response.json();
    if (!response.ok) throw new Error(body.detail);
    if (url !== documentURL()) return; // something else has been picked since
    cutDeepSchemas(body.components.schemas);
    ui.specActions.updateUrl(url);
    ui.specActions.updateSpec(JSON.stringify(body));
    if (byId("token")) ui.preauthorizeApiKey("bearer", byId("token").value.trim());
  } catch (error) {
    byId("hint").textContent = `The document did not load: ${error.message}`;
  }
}

function update() {
  history.replaceState(null, "", "?types=" + picked());
  load();
}

byId("types").append(...rows.map((row) => row.label));
for (const provider of new Set(rows.map((row) => row.provider).filter(Boolean).sort())) {
  byId("provider").add(new Option(provider, provider, false, provider === query.get("provider")));
}
filter();
if (query.has("types")) {
  const names = query.get("types").split(",");
  pick(rows.filter((row) => names.includes(row.name)));
} else if (listed().length <= (byId("provider").value ? mostAtOnce : mostByDefault)) {
  pick(listed());
}

// The generic sections have capitals, and come after the types.
const rank = (tag) => (/^[A-Z]/.test(tag) ? 1 : 0);
const ui = SwaggerUIBundle({
  domNode: byId("swagger"),
  tagsSorter: (a, b) => rank(a) - rank(b),
  defaultModelsExpandDepth: -1,
  displayRequestDuration: true,
  showCommonExtensions: true,
  tryItOutEnabled: true,
  validatorUrl: null,
});
load();

byId("filter").oninput = filter;
byId("show").onclick = () => { pick(listed()); update(); };
byId("clear").onclick = () => { pick([]); update(); };
byId("provider").onchange = () => { filter(); byId("show").click(); };
