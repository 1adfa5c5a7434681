// Requests, and the few ways in which anything gets onto the page.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function showError(text) {
  Object.assign($("error"), { textContent: text, hidden: !text });
}

export const UNREACHABLE = "The server does not answer. Start it with: deep-researcher serve";

export function handle(target, type, action) {
  target.addEventListener(type, async (event) => {
    if (type === "submit") event.preventDefault();
    showError("");
    try {
      await action(event);
    } catch (error) {
      if (error.name !== "AbortError") showError(error instanceof TypeError ? UNREACHABLE : error.message);
    }
  });
}

export async function request(path, { json, ...options } = {}) {
  const headers = { Authorization: `Bearer ${localStorage.token ?? ""}` };
  if (json) {
    headers["Content-Type"] = "application/json";
    options = { method: "POST", body: JSON.stringify(json), ...options };
  }
  const response = await fetch(path, { headers, ...options });
  if (response.ok) return response;
  if (response.status === 401) {
    $("sign-in").hidden = false;
    throw new Error(localStorage.token ? "That is not this server's token. Enter it again." : "");
  }
  const fallback = response.status === 413 ? "That is too large. The limit is 10 MB." : response.statusText;
  throw new Error((await response.json().catch(() => ({}))).detail ?? fallback);
}

export const get = async (path, options) => (await request(path, options)).json();

export async function* events(path, options) {
  const reader = (await request(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

// The only markup that is ever inserted: the server's, which has escaped all text in it.
export function fillReport(article, html) {
  article.innerHTML = html;
  for (const citation of article.querySelectorAll(".citation")) {
    const [number, source] = [citation.querySelector("a"), citation.querySelector("cite")];
    if (number.getAttribute("href").startsWith("http")) {
      source.replaceChildren(element("a", { href: number.href }, source.textContent));
    }
    Object.assign(number, { role: "button", ariaExpanded: false });
    number.addEventListener("click", (event) => {
      event.preventDefault();
      number.ariaExpanded = citation.classList.toggle("open");
    });
  }
  const others = article.querySelector(".sources h3");
  others?.replaceWith(element("details", {}, element("summary", {}, others.textContent), others.nextElementSibling));
  for (const link of article.querySelectorAll("cite a, .sources a")) link.target = "_blank";
  return article;
}
