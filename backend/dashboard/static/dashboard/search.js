// The palette, which "/" or Ctrl-K opens from anywhere, and the search page's address.
const PAUSE_MS = 120;
const dialog = document.getElementById("palette");
const input = dialog.querySelector("input");
const list = dialog.querySelector("[role=listbox]");
const status = dialog.querySelector("[role=status]");
let timer, request, shownFor;

function select(index) {
  const options = [...list.children];
  const chosen = options.at(index % options.length);
  options.forEach((option, number) => {
    option.id = `palette-option-${number}`;
    option.ariaSelected = option === chosen;
  });
  if (!chosen) return input.removeAttribute("aria-activedescendant");
  input.setAttribute("aria-activedescendant", chosen.id);
  chosen.scrollIntoView({ block: "nearest" });
}

async function refresh() {
  const text = input.value;
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  let options = "";
  try {
    const address = `/search/palette?${new URLSearchParams({ q: text })}`;
    const response = await fetch(address, { signal, headers: { "HX-Request": "true" } });
    if (response.headers.has("HX-Redirect")) return location.reload();
    const body = await response.text();
    status.textContent = response.ok ? "" : body;
    if (response.ok) options = body;
  } catch {
    if (signal.aborted) return;
    status.textContent = "The server is not answering. Press Enter to try again.";
  }
  list.innerHTML = options;
  shownFor = options ? text : undefined;
  select(0);
}

function open(event) {
  event.preventDefault();
  const onPage = document.getElementById("query");
  if (onPage) return onPage.select();
  if (!dialog.open) dialog.showModal();
  input.select();
  refresh();
}

input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});

input.addEventListener("keydown", async (event) => {
  const current = () => list.querySelector("[aria-selected=true]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    select([...list.children].indexOf(current()) + step);
  } else if (event.key === "Enter" && !event.isComposing) {
    // Enter opens a result of what is typed now, however quickly it was pressed.
    if (shownFor !== input.value) await refresh();
    if (shownFor === input.value) current()?.click();
  }
});

document.querySelector("[data-palette]").addEventListener("click", open);
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand ? event.key === "k" : event.key === "/" && !isTyping) open(event);
});

document.querySelector("[data-keep-in-address]")?.addEventListener("input", ({ currentTarget }) => {
  const filled = [...new FormData(currentTarget)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(filled)}`);
});
