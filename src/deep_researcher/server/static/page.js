// The form for a new topic, the list of runs, and which of the views the address names.

import { showChat } from "./chat.js";
import { $, element, get, handle, request, showError } from "./common.js";
import { showRun } from "./run.js";

const form = $("ask");
let view = new AbortController();

async function remove(run) {
  if (!confirm(`Delete “${run.research_topic}”?`)) return;
  await request(`/api/research/${run.id}`, { method: "DELETE" });
  if (location.hash === `#${run.id}`) location.hash = "";
  await listRuns();
}

async function listRuns() {
  const items = (await get("/api/research")).map((run) => {
    const day = new Date(run.created).toLocaleDateString(undefined, { dateStyle: "medium" });
    const about = element("small", {}, run.status === "finished" ? day : `${day}, ${run.status}`);
    const ariaCurrent = location.hash === `#${run.id}` ? "page" : null;
    const button = element("button", { ariaLabel: `Delete ${run.research_topic}` }, "×");
    handle(button, "click", () => remove(run));
    return element("li", {}, element("a", { href: `#${run.id}`, ariaCurrent }, run.research_topic.slice(0, 120), about), button);
  });
  $("runs").replaceChildren(...(items.length ? items : [element("li", { className: "faint none" }, "Nothing yet")]));
}

async function showForm(signal) {
  form.hidden = false;
  form.research_topic.focus();
  if (!form.local_llm.length) {
    const [{ sources, depth }, { models }] = await Promise.all([get("/page/choices"), get("/api/models")]);
    Object.assign(form.research_depth, { value: depth, disabled: false }); // until now, the server's own
    const names = models.map(({ provider, name }) => new Option(`${name} (${provider})`, `${provider}:${name}`));
    form.local_llm.replaceChildren(new Option("The usual one", ""), ...names);
    $("sources").replaceChildren($("sources").firstChild, ...sources.map((value) =>
      element("label", {}, element("input", { type: "checkbox", name: "search_api", value }), ` ${value}`)));
  }
  const parts = Object.entries((await get("/api/health", { signal })).parts);
  const failed = parts.filter(([, part]) => part.status === "failed");
  if (failed.length) showError(failed.map(([name, part]) => `${name}: ${part.detail}`).join(" "));
}

async function show() {
  view.abort();
  const { signal } = (view = new AbortController());
  const name = encodeURIComponent(location.hash.slice(1));
  document.title = "Deep Researcher";
  $("sign-in").hidden = form.hidden = $("run").hidden = $("chat").hidden = true;
  await listRuns();
  if (signal.aborted) return;
  if (!name) return showForm(signal);
  if (name === "chat") $("chat").hidden = false;
  else await showRun(name, signal);
  await showChat(name, name === "chat" ? "Chat" : "Ask a follow-up", signal);
}

handle(form, "submit", async () => {
  const data = new FormData(form);
  const json = { ...Object.fromEntries(data), search_api: data.getAll("search_api").join(), review_plan: form.review_plan.checked };
  location.hash = (await get("/api/research", { json })).id;
  form.research_topic.value = "";
});
handle($("sign-in"), "submit", () => {
  localStorage.token = $("sign-in").token.value.trim();
  return show();
});
for (const field of [form.research_topic, $("say").message]) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  });
}
addEventListener("runs", () => listRuns().catch(() => {}));
handle(window, "hashchange", show);
dispatchEvent(new Event("hashchange"));
