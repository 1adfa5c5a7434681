// One run: its plan, its progress and its report.

import { $, UNREACHABLE, element, events, fillReport, get, handle, pause, request, showError } from "./common.js";

const SHOWN_PAGES = 5;
const HALTED = { stopped: "This run was stopped. Nothing is lost.", failed: "This run failed. Mend the cause, and resume it." };
const changed = () => dispatchEvent(new Event("hashchange"));
let run;

function showEvent(event, pages) {
  if (event.questions) {
    const items = Object.entries(event.questions).map(([text, answered]) =>
      element("li", { className: answered ? "answered" : "" }, text));
    $("questions").replaceChildren(...items);
  }
  if (event.step === "confidence") {
    $("confidence").value = event.confidence;
    $("confidence-text").textContent = `Confidence ${event.confidence}/10 after loop ${event.loop}`;
  } else if (event.step === "read") {
    pages.set(event.url, event.text);
    $("read-count").textContent = `Pages read: ${pages.size}`;
    $("pages").replaceChildren(...[...pages.values()].slice(-SHOWN_PAGES).map((title) => element("li", {}, title)));
  } else if (run.status === "running" && event.step !== "warning") {
    const lead = { search: `Loop ${event.loop}, searching: `, write: "Weighing: " }[event.step] ?? "";
    $("now").textContent = lead + event.text;
  }
}

async function follow(signal) {
  const pages = new Map();
  for (const id of ["questions", "pages", "read-count"]) $(id).replaceChildren();
  $("confidence").value = 0;
  $("confidence-text").textContent = "Confidence: not known yet";
  for await (const event of events(`/api/research/${run.id}/events`, { signal })) {
    if (event.type === "progress") showEvent(event, pages);
  }
}

async function awaitServer(signal) {
  showError(UNREACHABLE);
  while (!signal.aborted && !(await fetch("/").catch(() => false))) await pause(1);
}

export async function showRun(id, signal) {
  const report = await get(`/page/report/${id}`, { signal });
  run = await get(`/api/research/${id}`, { signal });
  const { status, state } = run;
  const running = status === "running";
  document.title = $("title").textContent = run.research_topic;
  $("plan").hidden = status !== "waiting";
  $("plan-text").value = run.plan.join("\n");
  $("progress").hidden = status === "waiting" || status === "finished";
  [$("stop").hidden, $("resume").hidden] = [!running, running];
  Object.assign($("now"), { textContent: HALTED[status] ?? "Starting", className: running ? "busy" : "" });
  fillReport($("report"), running ? "" : report.html);
  $("actions").hidden = $("chat").hidden = running || !state;
  $("deeper").hidden = status !== "finished";
  $("warnings").hidden = running || !state?.warnings.length;
  $("warnings").firstChild.textContent = `Warnings: ${state?.warnings.length}`;
  $("warnings").lastChild.replaceChildren(...(state?.warnings ?? []).map((text) => element("li", {}, text)));
  $("run").hidden = false;
  showError(run.error);
  if (state && !running && !report.html) return changed(); // it ended between the two requests
  if ($("progress").hidden) return;
  const watching = follow(signal).catch(() => signal.aborted || awaitServer(signal));
  watching.then(() => running && !signal.aborted && changed());
}

async function post(action, json = {}) {
  await request(`/api/research/${run.id}/${action}`, { json });
  changed();
}

handle($("stop"), "click", () => post("cancel"));
handle($("resume"), "click", () => post("resume"));
handle($("plan"), "submit", () => post("resume", { plan: $("plan-text").value.split("\n").filter((line) => line.trim()) }));
handle($("deeper"), "click", () => post("resume", { max_web_research_loops: run.state.research_loop_count + 3 }));
handle($("export"), "submit", async () => {
  const choice = new URLSearchParams(new FormData($("export")));
  const href = URL.createObjectURL(await (await request(`/api/research/${run.id}/export?${choice}`)).blob());
  element("a", { href, download: `report-${run.id}.${choice.get("format")}` }).click();
  URL.revokeObjectURL(href);
});
