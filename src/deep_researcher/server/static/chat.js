// A conversation, on its own or about the run above it.

import { $, element, events, fillReport, get, handle, pause, request, showError } from "./common.js";

const form = $("say");
const bubble = (text) => element("p", { className: "message" }, text);
let session, signal;

function think(text) {
  Object.assign($("thinking"), { textContent: text, hidden: !text });
  $("send").disabled = Boolean(text);
}

async function refresh() {
  const own = signal;
  const { turns, pending } = await get(`/page/chat?${new URLSearchParams({ session })}`, { signal });
  const answered = turns.flatMap(({ message, html }) =>
    [bubble(message), fillReport(element("div", { className: "report" }), html)]);
  $("turns").replaceChildren(...answered, ...pending.map(bubble));
  $("forget").hidden = !turns.length;
  think(pending.length ? "Still working on it" : "");
  if (pending.length) pause(2).then(() => own.aborted || refresh()).catch(() => think(""));
}

export function showChat(name, title, until) {
  [session, signal] = [name, until];
  $("chat-title").textContent = title;
  return refresh();
}

handle(form, "submit", async () => {
  if ($("send").disabled) return;
  const body = new FormData(form);
  const message = body.get("message");
  body.set("session_id", session);
  const stream = form.image.files.length
    ? events("/api/chat/image", { method: "POST", body, signal })
    : events("/api/chat", { json: { session_id: session, message }, signal });
  $("turns").append(bubble(message));
  form.message.value = "";
  think("Thinking");
  let answered = false;
  try {
    for await (const event of stream) {
      if (event.type === "status") think(event.text);
      if (event.type === "error") showError(event.text);
      answered ||= event.type === "token";
    }
  } finally {
    if (answered) form.image.value = "";
    else form.message.value ||= message;
    think("");
    await refresh();
  }
  $("turns").lastChild?.previousSibling.scrollIntoView();
  dispatchEvent(new Event("runs"));
});

handle($("forget"), "click", async () => {
  if (!confirm("Forget this conversation?")) return;
  await request("/api/reset", { json: { session_id: session } });
  await refresh();
});
